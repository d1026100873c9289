package phrases

import (
	"hash/fnv"
	"io"
	"strings"
)

// Caption is a caption that has been split into words.
type Caption struct {
	text  string
	words []word
	style Style
}

// word is a word or a mark. Hashes stand for its spelling and its shape, so that comparing runs builds no strings.
type word struct {
	Span
	spelling, shape uint64
}

// Read splits a caption.
func Read(text string) Caption {
	spans := split(text)
	c := Caption{text: text, words: make([]word, len(spans))}
	for k, span := range spans {
		c.words[k] = word{span, hash(strings.ToLower(c.spelt(span))), hash(shape(c.spelt(span)))}
	}
	c.style = styleOf(&c)
	return c
}

func (c *Caption) spelt(s Span) string { return c.text[s.Start:s.End] }

func hash(s string) uint64 {
	h := fnv.New64a()
	_, _ = io.WriteString(h, s) // a hash never fails
	return h.Sum64()
}

// run is some neighbouring words of a caption, taken as they are spelt or by their shapes.
type run struct {
	first, length int
	shapes        bool
}

func (w word) key(shapes bool) uint64 {
	if shapes {
		return w.shape
	}
	return w.spelling
}

// holds says whether the run lies within the caption.
func (c *Caption) holds(r run) bool { return r.first >= 0 && r.first+r.length <= len(c.words) }

func (c *Caption) span(r run) Span {
	return Span{c.words[r.first].Start, c.words[r.first+r.length-1].End}
}
