package jpeg

import (
	"encoding/binary"
	"io"
)

// lookahead is the length of the codes that one table look-up resolves.
const lookahead = 10

type huffman struct {
	short [1 << lookahead]struct{ length, symbol uint8 }
	// whole resolves a short code and the coefficient after it at once. length is 0 where they do not fit.
	whole [1 << lookahead]struct {
		length, run uint8
		value       int16
	}
	limit   [17]int32 // by length: one past the last code
	offset  [17]int32 // by length: from a code to its symbol's index
	symbols []byte
}

func (d *decoder) readHuffman(body []byte) error {
	for len(body) > 0 {
		if len(body) < 17 || body[0]>>4 > 1 || body[0]&15 > 3 {
			return errMalformed
		}
		h := &huffman{symbols: body[17:]}
		var code, index int32
		for length := 1; length <= 16; length++ {
			count := int32(body[length])
			if code+count > 1<<length || int(index+count) > len(h.symbols) {
				return errMalformed
			}
			h.limit[length] = code + count
			h.offset[length] = index - code
			if spare := lookahead - length; spare >= 0 {
				for prefix := code << spare; prefix < (code+count)<<spare; prefix++ {
					h.short[prefix].length = uint8(length)
					h.short[prefix].symbol = h.symbols[prefix>>spare+index-code]
				}
			}
			code = (code + count) << 1
			index += count
		}
		if body[0]>>4 == 1 {
			h.fillWhole()
		}
		d.huffman[body[0]>>4][body[0]&15] = h
		body = body[17+index:]
	}
	return nil
}

func (h *huffman) fillWhole() {
	for prefix, e := range &h.short {
		if size := e.symbol & 15; size > 0 && e.length+size <= lookahead {
			after := bits{buffer: uint64(prefix) << (64 - lookahead + e.length), count: lookahead}
			w := &h.whole[prefix]
			w.length = e.length + size
			w.run = e.symbol >> 4
			w.value = int16(after.signed(uint(size)))
		}
	}
}

// bits reads entropy-coded data. Past its end it supplies zeros, and check tells whether any were used.
type bits struct {
	data    []byte
	buffer  uint64 // the next bit is the highest
	count   uint
	padded  uint // zero bits supplied past the end
	corrupt bool
}

func (b *bits) fill() {
	if len(b.data) >= 8 {
		const ones = 0x0101010101010101
		// Unless one of the next bytes is 0xFF, all that fit go in at once.
		if next := binary.BigEndian.Uint64(b.data); (^next-ones)&next&(ones<<7) == 0 {
			n := (63 - b.count) / 8
			b.buffer |= next &^ (1<<(64-8*n) - 1) >> b.count
			b.data = b.data[n:]
			b.count += 8 * n
			return
		}
	}
	for ; b.count <= 56; b.count += 8 {
		switch {
		case len(b.data) > 0 && b.data[0] != 0xFF:
			b.buffer |= uint64(b.data[0]) << (56 - b.count)
			b.data = b.data[1:]
		case len(b.data) > 1 && b.data[1] == 0: // a 0xFF that is data is followed by a zero
			b.buffer |= 0xFF << (56 - b.count)
			b.data = b.data[2:]
		default:
			b.padded += 8
		}
	}
}

// take reads up to 16 bits.
func (b *bits) take(n uint) int32 {
	if b.count < n {
		b.fill()
	}
	v := int32(b.buffer >> (64 - n))
	b.buffer <<= n
	b.count -= n
	return v
}

// signed reads a coefficient of n bits. Those that begin with 0 are negative.
func (b *bits) signed(n uint) int32 {
	v := b.take(n)
	if v < 1<<n>>1 {
		v -= 1<<n - 1
	}
	return v
}

// symbol reads one code and splits its symbol into a run of zeros and the size of the coefficient after it.
func (b *bits) symbol(h *huffman) (run int, size uint) {
	if b.count < 16 {
		b.fill()
	}
	if e := h.short[b.buffer>>(64-lookahead)]; e.length > 0 {
		b.buffer <<= e.length
		b.count -= uint(e.length)
		return int(e.symbol >> 4), uint(e.symbol & 15)
	}
	for length := uint(lookahead + 1); length <= 16; length++ {
		if int32(b.buffer>>(64-length)) < h.limit[length] {
			s := h.symbols[b.take(length)+h.offset[length]]
			return int(s >> 4), uint(s & 15)
		}
	}
	b.corrupt = true
	return 0, 0
}

func (b *bits) check() error {
	switch overrun := b.padded > b.count; {
	case overrun && len(b.data) < 2:
		return io.ErrUnexpectedEOF
	case overrun, b.corrupt:
		return errMalformed
	}
	return nil
}
