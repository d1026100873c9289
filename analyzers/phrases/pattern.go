package phrases

import "slices"

// Pattern is something that a caption can have: a run of words, a run of shapes, or a style. It is plain data.
type Pattern struct {
	Keys    []uint64 // the hash of each word, or of each shape
	Shapes  bool
	Example string // the run, as one caption spells it
	// AtStart and AtEnd ask that the run begin the caption, or end it.
	AtStart, AtEnd bool

	Style Style // if there is one, nothing else counts
}

func (c *Caption) pattern(r run) Pattern {
	p := Pattern{Shapes: r.shapes, Example: c.spelt(c.span(r))}
	for _, w := range c.words[r.first : r.first+r.length] {
		p.Keys = append(p.Keys, w.key(r.shapes))
	}
	return p
}

// In says whether a caption has the pattern.
func (p *Pattern) In(c *Caption) bool {
	if p.Style != NoStyle {
		return c.style == p.Style
	}
	return len(p.places(c)) > 0
}

// Spans says where a caption has the pattern, in order and without overlaps. A style covers the whole caption.
func (p *Pattern) Spans(c *Caption) []Span {
	if p.Style != NoStyle && p.In(c) {
		return []Span{{0, len(c.text)}}
	}
	var spans []Span
	for _, r := range p.places(c) {
		spans = append(spans, c.span(r))
	}
	return Joined(spans)
}

// Joined puts spans in order, and joins those that touch.
func Joined(spans []Span) (joined []Span) {
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && span.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, span.End)
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}

func (p *Pattern) places(c *Caption) []run {
	length := len(p.Keys)
	last := len(c.words) - length
	same := func(w word, key uint64) bool { return w.key(p.Shapes) == key }
	var places []run
	for first := 0; length > 0 && first <= last; first++ {
		if p.AtStart && first != 0 || p.AtEnd && first != last {
			continue
		}
		if slices.EqualFunc(c.words[first:first+length], p.Keys, same) {
			places = append(places, run{first, length, p.Shapes})
		}
	}
	return places
}

// Longer returns the pattern with the word that most often comes before it in the captions, and with the one that
// most often follows it. Either is missing if there is no such word.
func (p *Pattern) Longer(captions []*Caption) []Pattern {
	var longer []Pattern
	for _, before := range []int{1, 0} {
		var commonest Pattern
		counts := map[uint64]int{}
		most := 0
		for _, c := range captions {
			for _, r := range p.places(c) {
				wider := run{r.first - before, r.length + 1, r.shapes}
				if !c.holds(wider) {
					continue
				}
				key := c.key(wider)
				counts[key]++
				if counts[key] > most {
					most = counts[key]
					commonest = c.pattern(wider)
				}
			}
		}
		if most > 0 {
			longer = append(longer, commonest)
		}
	}
	return longer
}
