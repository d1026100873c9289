// Package jpeg decodes 8-bit Huffman-coded JPEG, sequential and progressive (ITU-T T.81), to the very samples that
// libjpeg gives.
//
// The standard leaves the inverse DCT's rounding open, and image/jpeg rounds otherwise than the libjpeg behind
// Pillow. A level's difference in a few pixels moves patches across the edge of the core, and so changes the
// masked passes by far more than the error of the model's own arithmetic.
package jpeg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// Space is the meaning of an image's planes.
type Space int

// The colour spaces. As Adobe has it, CMYK and the K of YCCK are stored inverted.
const (
	Grey Space = iota
	YCbCr
	RGB
	CMYK
	YCCK
)

// Plane is one component, at its own resolution.
type Plane struct {
	Samples               []uint8
	Width, Height, Stride int
	Across, Down          int // how many pixels share a sample
}

// Image is a decoded file.
type Image struct {
	Width, Height int
	Space         Space
	Planes        []Plane
}

// Markers.
const (
	baseline, extended, progressive = 0xC0, 0xC1, 0xC2
	huffmanTables, lastFrame        = 0xC4, 0xCF
	firstRestart, lastRestart       = 0xD0, 0xD7
	imageStart, imageEnd, scanStart = 0xD8, 0xD9, 0xDA
	quantTables, restartInterval    = 0xDB, 0xDD
	jfif, adobe                     = 0xE0, 0xEE
)

// maxScans is far above what any encoder writes. Each scan may cost a pass over the whole image.
const maxScans = 256

var errMalformed = errors.New("its JPEG data is corrupt")

type decoder struct {
	data []byte // what is still to be read
	frame
	quant     [4]*[64]int32
	huffman   [2][4]*huffman // DC and AC
	interval  int            // units between restart markers
	hasJFIF   bool
	transform int // from the Adobe segment; -1 without one
	scans     int
	least     int // see Decode
}

// Is reports whether data starts as a JPEG file does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte{0xFF, imageStart, 0xFF}) }

// Size reads no further than the image's dimensions.
func Size(data []byte) (width, height int, err error) {
	d := newDecoder(data)
	for d.components == nil && err == nil {
		_, err = d.next()
	}
	return d.width, d.height, err
}

// Decode decodes a file whose Size the caller has found acceptable. A file that is cut short gives io.ErrUnexpectedEOF.
// Unless least is 0, the image is halved up to three times while neither side falls below that, which saves time.
func Decode(data []byte, least int) (*Image, error) {
	d := newDecoder(data)
	d.least = least
	for more := true; more; {
		var err error
		if more, err = d.next(); err != nil {
			return nil, err
		}
	}
	img := &Image{Width: d.width, Height: d.height, Space: d.space()}
	for _, c := range d.components {
		if d.progressive {
			c.reconstruct()
		}
		img.Planes = append(img.Planes, c.Plane)
	}
	return img, nil
}

func newDecoder(data []byte) *decoder { return &decoder{data: data, transform: -1} }

// next reads one segment, and reports whether the image needs more.
func (d *decoder) next() (more bool, err error) {
	marker, err := d.marker()
	switch {
	case err != nil:
		return false, err
	case marker == imageEnd && !d.complete():
		return false, errMalformed
	case marker == imageEnd:
		return false, nil
	case marker >= firstRestart && marker <= imageStart:
		return true, nil
	case len(d.data) < 2 || len(d.data) < int(binary.BigEndian.Uint16(d.data)):
		return false, io.ErrUnexpectedEOF
	}
	length := max(2, int(binary.BigEndian.Uint16(d.data)))
	body := d.data[2:length]
	d.data = d.data[length:]

	switch {
	case marker == huffmanTables:
		err = d.readHuffman(body)
	case marker == baseline, marker == extended, marker == progressive:
		err = d.readFrame(body, marker == progressive, d.least)
	case marker > progressive && marker <= lastFrame:
		err = errors.New("it is an arithmetic-coded or lossless JPEG; save it as a plain one")
	case marker == quantTables:
		err = d.readQuant(body)
	case marker == restartInterval && len(body) == 2:
		d.interval = int(binary.BigEndian.Uint16(body))
	case marker == jfif && bytes.HasPrefix(body, []byte("JFIF\x00")):
		d.hasJFIF = true
	case marker == adobe && len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")):
		d.transform = int(body[11])
	case marker == scanStart:
		err = d.readScan(body)
		return d.progressive || !d.complete(), err
	}
	return true, err
}

// marker moves past the next marker. Like libjpeg, it passes over stray bytes in front of it.
func (d *decoder) marker() (byte, error) {
	for i := 0; i+1 < len(d.data); i++ {
		if code := d.data[i+1]; d.data[i] == 0xFF && code != 0 && code != 0xFF {
			d.data = d.data[i+2:]
			return code, nil
		}
	}
	return 0, io.ErrUnexpectedEOF
}

func (d *decoder) readQuant(body []byte) error {
	for len(body) > 0 {
		width := 1 + int(body[0]>>4)
		slot := body[0] & 15
		if width > 2 || slot > 3 || len(body) < 1+64*width {
			return errMalformed
		}
		table := new([64]int32)
		for k, at := range zigzag {
			for _, b := range body[1+k*width:][:width] {
				table[at] = table[at]<<8 | int32(b)
			}
		}
		d.quant[slot] = table
		body = body[1+64*width:]
	}
	return nil
}

// space guesses the colour space by libjpeg's rules, since the standard does not record one.
func (d *decoder) space() Space {
	switch c := d.components; {
	case len(c) == 1:
		return Grey
	case len(c) == 4 && d.transform > 0:
		return YCCK
	case len(c) == 4:
		return CMYK
	case d.hasJFIF:
		return YCbCr
	case d.transform == 0, d.transform < 0 && c[0].id == 'R' && c[1].id == 'G' && c[2].id == 'B':
		return RGB
	}
	return YCbCr
}
