package jpeg

import "slices"

// A scan codes some coefficients, or some of their bits, for some components.
type scan struct {
	bits
	components  []*component
	progressive bool
	first, last int  // the band of coefficients, in zigzag order
	shift       uint // the lowest bit coded
	refining    bool // earlier scans have coded the bits above it
	emptyBlocks int  // blocks to come that have no new coefficient in the band
}

func (d *decoder) readScan(header []byte) error {
	s, err := d.newScan(header)
	if err != nil {
		return err
	}
	across, down := d.unitsAcross, d.unitsDown
	if len(s.components) == 1 { // not interleaved: a unit is one block, and none is padding
		c := s.components[0]
		across, down = c.across, c.down
	}
	s.restart(d.data)
	for unit := range across * down {
		if d.interval > 0 && unit > 0 && unit%d.interval == 0 {
			d.data = s.data
			marker, err := d.marker()
			if err != nil {
				return err
			}
			if int(marker) != firstRestart+(unit/d.interval-1)%8 {
				return errMalformed
			}
			s.restart(d.data)
		}
		s.unit(unit%across, unit/across)
		if err := s.check(); err != nil {
			return err
		}
	}
	d.data = s.data
	return nil
}

func (d *decoder) newScan(header []byte) (*scan, error) {
	d.scans++
	if d.scans > maxScans || len(header) < 6 || len(header) != 4+2*int(header[0]) {
		return nil, errMalformed
	}
	s := &scan{progressive: d.progressive, last: 63}
	if d.progressive {
		band := header[len(header)-3:]
		s.first, s.last = int(band[0]), int(band[1])
		s.refining = band[2]>>4 > 0
		s.shift = uint(band[2] & 15)
		mixesDCAndAC := s.first == 0 && s.last > 0
		interleavesAC := s.first > 0 && header[0] > 1
		if s.first > s.last || s.last > 63 || s.shift > 13 || mixesDCAndAC || interleavesAC {
			return nil, errMalformed
		}
	}
	for spec := range slices.Chunk(header[1:len(header)-3], 2) {
		at := slices.IndexFunc(d.components, func(c *component) bool { return c.id == spec[0] && !slices.Contains(s.components, c) })
		if at < 0 || spec[1]&0xCC != 0 {
			return nil, errMalformed
		}
		c := d.components[at]
		c.dc = d.huffman[0][spec[1]>>4]
		c.ac = d.huffman[1][spec[1]&15]
		lacksDC := c.dc == nil && s.first == 0 && !s.refining
		lacksAC := c.ac == nil && s.last > 0
		if lacksDC || lacksAC || d.quant[c.quantSlot] == nil {
			return nil, errMalformed
		}
		if c.quant == nil {
			c.quant = d.quant[c.quantSlot]
			d.allocate(c)
		}
		s.components = append(s.components, c)
	}
	return s, nil
}

func (s *scan) restart(data []byte) {
	s.bits = bits{data: data}
	s.emptyBlocks = 0
	for _, c := range s.components {
		c.predicted = 0
	}
}

func (s *scan) unit(x, y int) {
	if len(s.components) == 1 {
		s.block(s.components[0], x, y)
		return
	}
	for _, c := range s.components {
		for i := range c.h * c.v {
			s.block(c, x*c.h+i%c.h, y*c.v+i/c.h)
		}
	}
}

func (s *scan) block(c *component, x, y int) {
	if !s.progressive {
		var b block
		s.readDC(c, &b)
		s.readAC(c, &b, 1)
		c.put(&b, x, y)
		return
	}
	b := &c.blocks[y*(c.Stride/c.side)+x]
	switch {
	case s.first == 0 && s.refining:
		b[0] |= int16(s.take(1) << s.shift)
	case s.first == 0:
		s.readDC(c, b)
	case s.refining:
		s.refineAC(c, b)
	case s.emptyBlocks > 0:
		s.emptyBlocks--
	default:
		s.readAC(c, b, s.first)
	}
}

func (s *scan) readDC(c *component, b *block) {
	_, size := s.symbol(c.dc)
	c.predicted += s.signed(size)
	b[0] = int16(c.predicted << s.shift)
}

// A symbol of size 0 ends the band, unless its run is this: then it stands for 16 zeros.
const zeroRun = 15

func (s *scan) readAC(c *component, b *block, k int) {
	for ; k <= s.last; k++ {
		k = s.readShortAC(c.ac, b, k)
		if k > s.last {
			return
		}
		run, size := s.symbol(c.ac)
		if size == 0 && run != zeroRun {
			if s.progressive {
				s.emptyBlocks = 1<<run + int(s.take(uint(run))) - 1
			}
			return
		}
		k += run
		if size > 0 {
			b[zigzag[min(k, 63)]] = int16(s.signed(size) << s.shift)
		}
	}
}

// readShortAC is the start of readAC, for as long as one look-up resolves each coefficient. It returns the next k.
func (s *scan) readShortAC(h *huffman, b *block, k int) int {
	buffer := s.buffer
	count := s.count
	last := s.last
	shift := s.shift & 15
	for ; k <= last; k++ {
		if count < lookahead {
			s.buffer, s.count = buffer, count
			s.fill()
			buffer, count = s.buffer, s.count
		}
		e := h.whole[buffer>>(64-lookahead)]
		if e.length == 0 {
			break
		}
		buffer <<= e.length & 63
		count -= uint(e.length)
		k += int(e.run)
		b[zigzag[min(k, 63)&63]&63] = e.value << shift
	}
	s.buffer, s.count = buffer, count
	return k
}

// refineAC reads one more bit of each coefficient that is known to be non-zero, and places those that become so.
func (s *scan) refineAC(c *component, b *block) {
	k := s.first
	for ; s.emptyBlocks == 0 && k <= s.last; k++ {
		run, size := s.symbol(c.ac)
		if size == 0 && run != zeroRun {
			s.emptyBlocks = 1<<run + int(s.take(uint(run)))
			break
		}
		var value int16
		if size > 0 {
			value = int16(s.signed(1) << s.shift)
		}
		k = s.refineUntil(b, k, run)
		if k <= s.last {
			b[zigzag[k]] = value
		}
	}
	if s.emptyBlocks > 0 {
		s.refineUntil(b, k, len(b))
		s.emptyBlocks--
	}
}

// refineUntil passes the given number of zeros, refines the coefficients on its way, and stops at the next zero.
func (s *scan) refineUntil(b *block, k, zeros int) int {
	for ; k <= s.last; k++ {
		switch v := &b[zigzag[k]]; {
		case *v == 0 && zeros == 0:
			return k
		case *v == 0:
			zeros--
		case *v > 0:
			*v += int16(s.take(1) << s.shift)
		default:
			*v -= int16(s.take(1) << s.shift)
		}
	}
	return k
}
