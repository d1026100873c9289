// Package script knows where words begin in the writing systems that have no spaces.
package script

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// Unspaced says whether a character belongs to a script that puts no spaces between words.
func Unspaced(r rune) bool {
	const firstThai = 0x0E00 // none comes earlier, so most captions need no look-up
	return r >= firstThai && unicode.In(r, unspaced...)
}

// Breaks yields, in order, the bytes at which a word begins with no space before it. These are Unicode's word
// boundaries (UAX #29) next to a script without spaces, so any other text has none. No dictionary is used: a Chinese
// character is a word, and so is a run of katakana. Punctuation stays with the word before it.
//
// Feature stores hold captions as they were split here. A change needs a new mark in store.CaptionHash.
func Breaks(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !strings.ContainsFunc(text, Unspaced) {
			return
		}
		var inWord, afterUnspaced bool
		for at, segment := range segments(text) {
			first, _ := utf8.DecodeRuneInString(segment)
			if unicode.IsSpace(first) {
				inWord = false
			}
			if !unicode.IsLetter(first) && !unicode.IsNumber(first) {
				continue
			}
			isUnspaced := strings.ContainsFunc(segment, Unspaced)
			if inWord && (isUnspaced || afterUnspaced) && !yield(at) {
				return
			}
			inWord = true
			afterUnspaced = isUnspaced
		}
	}
}

// segments yields what lies between Unicode's word boundaries, with the byte at which each begins.
func segments(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		state := -1
		for at := 0; at < len(text); {
			var segment string
			segment, _, state = uniseg.FirstWordInString(text[at:], state)
			if !yield(at, segment) {
				return
			}
			at += len(segment)
		}
	}
}

// HasBreaks says whether spaces alone do not part all of a text's words.
func HasBreaks(text string) bool {
	for range Breaks(text) {
		return true
	}
	return false
}

// Spaced returns the text with a space at each of its Breaks.
func Spaced(text string) string {
	var out strings.Builder
	done := 0
	for at := range Breaks(text) {
		out.WriteString(text[done:at])
		out.WriteByte(' ')
		done = at
	}
	return out.String() + text[done:]
}

// Words gives a text's runs of letters, digits and some further characters, in lower case.
func Words(text, further string) []string {
	return strings.FieldsFunc(strings.ToLower(Spaced(text)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune(further, r)
	})
}
