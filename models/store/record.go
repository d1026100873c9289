package store

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/models/features"
)

// A record is a header and a body. The header has a checksum of its own, so that a segment can be indexed without
// reading the bodies, and the next record found after a damaged one. Both are little-endian, with CRC-32C.
//
// The body has four varints (flags, embedding width, token count, token width); for each token three varints
// (2 × position + core, word start, word length) and its float32 attention; then the embeddings and token vectors.
const (
	magic      = "MBF1"
	headerSize = 4 + 32 + 4 + 4 + 4 // magic, content hash, the body's length and checksum, the header's checksum
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

type header struct {
	hash        Hash
	length, sum uint32
}

func parseHeader(data []byte) (header, bool) {
	if len(data) < headerSize || string(data[:4]) != magic || checksum(data[:headerSize-4]) != le.Uint32(data[headerSize-4:]) {
		return header{}, false
	}
	return header{Hash(data[4:]), le.Uint32(data[36:]), le.Uint32(data[40:])}, true
}

func encodeRecord(hash Hash, it features.Item, exact bool) []byte {
	return frame(hash, encodeBody(it, exact))
}

// frame puts a header before a body.
func frame(hash Hash, body []byte) []byte {
	record := le.AppendUint32(le.AppendUint32(append([]byte(magic), hash[:]...), uint32(len(body))), checksum(body))
	return append(le.AppendUint32(record, checksum(record)), body...)
}

// The flags that begin a body.
const (
	isExact = 1 << iota
	lacksMasked
)

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// encodeBody writes embeddings and vectors as float16 or, if exact, as float32.
func encodeBody(it features.Item, exact bool) (body []byte) {
	numbers := func(values ...int) {
		for _, v := range values {
			body = binary.AppendUvarint(body, uint64(v))
		}
	}
	numbers(bit(exact)*isExact|bit(it.Core == nil)*lacksMasked, len(it.Whole), len(it.Tokens), it.Width())
	for _, t := range it.Tokens {
		numbers(t.Position<<1|bit(t.InCore), t.Start, t.End-t.Start)
		body = le.AppendUint32(body, math.Float32bits(t.Attention))
	}
	appendValues := linalg.AppendFloat16
	if exact {
		appendValues = linalg.AppendFloat32
	}
	for _, values := range [][]float32{it.Whole, it.Core, it.Rest, it.Vectors} {
		body = appendValues(body, values)
	}
	return body
}

func decodeBody(body []byte) (it features.Item, ok bool) {
	ok = true
	number := func() int {
		v, n := binary.Uvarint(body)
		if n <= 0 || v > math.MaxInt32 {
			ok = false
			return 0
		}
		body = body[n:]
		return int(v)
	}
	flags, dim, count, width := number(), number(), number(), number()
	if !ok || count == 0 || count > len(body) {
		return it, false
	}
	it.Tokens = make([]features.Token, count)
	for i := range it.Tokens {
		place, start, length := number(), number(), number()
		if !ok || len(body) < 4 {
			return it, false
		}
		it.Tokens[i] = features.Token{
			Position: place >> 1, InCore: place&1 != 0, Start: start, End: start + length,
			Attention: math.Float32frombits(le.Uint32(body)),
		}
		body = body[4:]
	}
	readValues := linalg.FromFloat16
	if flags&isExact != 0 {
		readValues = linalg.FromFloat32
	}
	values := readValues(body)
	embeddings := []*[]float32{&it.Whole, &it.Core, &it.Rest}
	if flags&lacksMasked != 0 {
		embeddings = embeddings[:1]
	}
	if len(values) != len(embeddings)*dim+count*width {
		return it, false
	}
	for _, embedding := range embeddings {
		*embedding, values = values[:dim:dim], values[dim:]
	}
	it.Vectors = values
	return it, true
}
