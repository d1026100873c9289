// Package phrases reads captions as they were typed. Tokenizers drop case, and some of them punctuation, so a
// model may not see a habit of shouting or of hashtags.
package phrases

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// Span is a stretch of a caption, in bytes.
type Span struct {
	Start, End int
}

// split cuts text into words and marks. A word is a run of letters, digits and underscores, with their accents.
// Any other character but a space is a mark by itself. In a script without spaces, a word also ends at each break.
func split(text string) []Span {
	var spans []Span
	breaks := slices.Collect(script.Breaks(text))
	inWord := false
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if len(breaks) > 0 && breaks[0] == at {
			breaks = breaks[1:]
			inWord = false
		}
		switch {
		case unicode.IsSpace(r):
			inWord = false
		case inWord && (spells(r) || unicode.IsMark(r)):
			spans[len(spans)-1].End += size
		default:
			spans = append(spans, Span{at, at + size})
			inWord = spells(r)
		}
		at += size
	}
	return spans
}

func spells(r rune) bool { return isAlphanumeric(r) || r == '_' }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
