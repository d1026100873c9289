package jpeg

import (
	"encoding/binary"
	"errors"
	"slices"
)

// A block holds the coefficients of 8 × 8 samples, row by row.
type block [64]int16

// zigzag gives a coefficient's place in its block from its place in the stream.
var zigzag = func() (order [64]uint8) {
	k := 0
	for diagonal := range 15 {
		for step := range diagonal + 1 {
			row, column := step, diagonal-step
			if diagonal%2 == 0 {
				row, column = column, row
			}
			if row < 8 && column < 8 {
				order[k] = uint8(8*row + column)
				k++
			}
		}
	}
	return order
}()

type frame struct {
	width, height          int
	unitsAcross, unitsDown int // of the units in which an interleaved scan is coded
	progressive            bool
	components             []*component
}

type component struct {
	Plane
	id, quantSlot byte
	h, v          int        // its blocks in one unit
	across, down  int        // its blocks in the image, without the padding of the last units
	side          int        // of the samples that a block gives: 8, unless the frame is shrunk
	quant         *[64]int32 // nil until its first scan
	blocks        []block    // only in a progressive frame, which builds them up over several scans

	dc, ac    *huffman // of the current scan
	predicted int32    // the last block's DC coefficient
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (f *frame) readFrame(body []byte, progressive bool, least int) error {
	if f.components != nil || len(body) < 6 || len(body) != 6+3*int(body[5]) {
		return errMalformed
	}
	if n := body[5]; body[0] != 8 || n != 1 && n != 3 && n != 4 {
		return errors.New("it is not an 8-bit grey, colour or CMYK JPEG; save it as a plain one")
	}
	f.progressive = progressive
	f.height = int(binary.BigEndian.Uint16(body[1:]))
	f.width = int(binary.BigEndian.Uint16(body[3:]))
	var components []*component
	h, v := 1, 1
	for spec := range slices.Chunk(body[6:], 3) {
		c := &component{id: spec[0], h: int(spec[1] >> 4), v: int(spec[1] & 15), quantSlot: spec[2]}
		if min(c.h, c.v) < 1 || max(c.h, c.v) > 4 || c.quantSlot > 3 {
			return errMalformed
		}
		components = append(components, c)
		h = max(h, c.h)
		v = max(v, c.v)
	}
	f.unitsAcross, f.unitsDown = ceilDiv(f.width, 8*h), ceilDiv(f.height, 8*v)
	for _, c := range components {
		if h%c.h != 0 || v%c.v != 0 {
			return errors.New("its colour planes do not divide its pixels; save it as a plain JPEG")
		}
		c.Across, c.Down = h/c.h, v/c.v
		c.across, c.down = ceilDiv(f.width, 8*c.Across), ceilDiv(f.height, 8*c.Down)
	}
	f.components = components
	f.shrink(least)
	for _, c := range components {
		c.Stride = c.side * c.h * f.unitsAcross
		c.Width, c.Height = ceilDiv(f.width, c.Across), ceilDiv(f.height, c.Down)
	}
	return nil
}

// complete reports whether every component has been in a scan.
func (f *frame) complete() bool {
	return f.components != nil && !slices.ContainsFunc(f.components, func(c *component) bool { return c.quant == nil })
}

// allocate is put off until a component's first scan, so that reading an image's size costs nothing.
func (f *frame) allocate(c *component) {
	c.Samples = make([]uint8, c.Stride*c.side*c.v*f.unitsDown)
	if f.progressive {
		c.blocks = make([]block, len(c.Samples)/(c.side*c.side))
	}
}

// put turns the coefficients of the block in column x and row y into samples.
func (c *component) put(b *block, x, y int) {
	dst := c.Samples[c.side*(y*c.Stride+x):]
	if c.side == 8 {
		inverseDCT(dst, c.Stride, b, c.quant)
	} else {
		smallInverseDCT(dst, c.Stride, b, c.quant, c.side)
	}
}

func (c *component) reconstruct() {
	across := c.Stride / c.side
	for i := range c.blocks {
		c.put(&c.blocks[i], i%across, i/across)
	}
}
