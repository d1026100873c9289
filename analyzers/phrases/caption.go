package phrases

import (
	"hash/fnv"
	"io"
	"strings"
	"unicode/utf8"
)

// Of a long caption, only this many bytes are read at the start and at the end. That bounds the work, and stock
// phrases gather there.
const headBytes, tailBytes = 1024, 512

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

// gap stands for the unread middle of a long caption. No run crosses it.
var gap word

// Read splits a caption.
func Read(text string) Caption {
	c := Caption{text: text}
	if len(text) <= headBytes+tailBytes {
		c.add(0, len(text))
	} else {
		c.add(0, runeStart(text, headBytes))
		c.words = append(c.words, gap)
		c.add(runeStart(text, len(text)-tailBytes), len(text))
	}
	c.style = styleOf(&c)
	return c
}

// runeStart moves back to the first byte of a character.
func runeStart(text string, at int) int {
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return at
}

func (c *Caption) add(start, end int) {
	for _, span := range split(c.text[start:end]) {
		w := word{Span: Span{start + span.Start, start + span.End}}
		w.spelling = hash(strings.ToLower(c.spelt(w.Span)))
		w.shape = hash(shape(c.spelt(w.Span)))
		c.words = append(c.words, w)
	}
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

// holds says whether the run lies within the words that were read.
func (c *Caption) holds(r run) bool {
	if r.first < 0 || r.first+r.length > len(c.words) {
		return false
	}
	for _, w := range c.words[r.first : r.first+r.length] {
		if w == gap {
			return false
		}
	}
	return true
}

func (c *Caption) span(r run) Span {
	return Span{c.words[r.first].Start, c.words[r.first+r.length-1].End}
}
