package pixels

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"slices"

	"github.com/disintegration/imaging"
	"golang.org/x/image/webp"
)

const (
	webpHeader  = 12 // bytes before a file's first chunk
	chunkHeader = 8  // a chunk's name and length
)

// webpChunk returns the first of a run of chunks that has one of the names, with its header, or nil.
func webpChunk(chunks []byte, names ...string) []byte {
	for len(chunks) >= chunkHeader {
		length := int(binary.LittleEndian.Uint32(chunks[4:]))
		end := min(len(chunks), chunkHeader+length+length%2) // a chunk is padded to an even length
		if slices.Contains(names, string(chunks[:4])) {
			return chunks[:end]
		}
		chunks = chunks[end:]
	}
	return nil
}

// firstFrame decodes an animated WebP, which x/image cannot. A frame holds the same chunk as a still file does, so it
// is given a file's header. It may cover only part of the canvas, whose rest is transparent or else black.
func firstFrame(content []byte, info Info) (*image.NRGBA, error) {
	const frameHeader = chunkHeader + 16
	frame := webpChunk(skip(content, webpHeader), "ANMF")
	picture := webpChunk(skip(frame, frameHeader), "VP8 ", "VP8L")
	if picture == nil {
		return nil, errors.New("its first frame has no picture")
	}
	const hasAlpha = 0x10 // among the flags that begin a VP8X chunk
	if alpha := webpChunk(skip(frame, frameHeader), "ALPH"); alpha != nil {
		size := frame[chunkHeader+6:][:6]
		picture = slices.Concat([]byte("VP8X\x0A\x00\x00\x00"), []byte{hasAlpha, 0, 0, 0}, size, alpha, picture)
	}
	still := binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(len("WEBP")+len(picture)))
	still = slices.Concat(still, []byte("WEBP"), picture)
	config, err := webp.DecodeConfig(bytes.NewReader(still))
	if err != nil {
		return nil, err
	}
	halved := func(at int) int { return int(binary.LittleEndian.Uint32(frame[chunkHeader+at:]) & 0xFFFFFF) }
	corner := image.Pt(2*halved(0), 2*halved(3))
	if corner.X+config.Width > info.Width || corner.Y+config.Height > info.Height { // so the limits hold for it too
		return nil, errors.New("its first frame is larger than its canvas")
	}
	decoded, err := webp.Decode(bytes.NewReader(still))
	if err != nil {
		return nil, err
	}
	canvas := image.Black
	if webpChunk(skip(content, webpHeader), "VP8X")[chunkHeader]&hasAlpha != 0 {
		canvas = image.Transparent
	}
	return imaging.Paste(imaging.New(info.Width, info.Height, canvas), toRGBA(decoded, info), corner), nil
}
