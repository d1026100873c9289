package tokens

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// add appends as much of a word as leaves the caption within limit tokens.
func (c *Caption) add(word Word, limit int) {
	if room := limit - c.Len(); len(word.IDs) > room {
		word.IDs = word.IDs[:room]
		c.Truncated = true
	}
	if len(word.IDs) > 0 {
		c.Words = append(c.Words, word)
	}
}

// lowerEach lowers one character at a time, as the tokenizers library does. Only the dotted capital I becomes two.
func lowerEach(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

func singleLetter(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	return size == len(text) && unicode.IsLower(first)
}

func dropPunctuation(r rune) rune {
	if r < utf8.RuneSelf && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
		return -1
	}
	return r
}

// fields yields the bounds of the words between gaps.
func fields(s string, isGap func(rune) bool) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := -1
		for at, r := range s + " " {
			switch gap := isGap(r); {
			case !gap && start < 0:
				start = at
			case gap && start >= 0:
				if !yield(start, at) {
					return
				}
				start = -1
			}
		}
	}
}
