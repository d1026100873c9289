package phrases

import (
	"unicode"
	"unicode/utf8"
)

// Style is how a whole caption uses capitals.
type Style uint8

// The styles. Most captions have NoStyle.
const (
	NoStyle Style = iota
	Capitals
	TitleCase
	LowerCase
)

// Styles lists the styles that can be a cue.
var Styles = []Style{Capitals, TitleCase, LowerCase}

// styleOf allows a fifth of exceptions, for links and for small words such as "of".
func styleOf(c *Caption) Style {
	var upper, lower, upperWords, lowerWords int
	for _, w := range c.words {
		spelt := c.spelt(w.Span)
		upper += count(spelt, unicode.IsUpper)
		lower += count(spelt, unicode.IsLower)
		first, _ := utf8.DecodeRuneInString(spelt)
		if unicode.IsUpper(first) {
			upperWords++
		} else if unicode.IsLower(first) {
			lowerWords++
		}
	}
	switch {
	case upper == 0 && lower > 0:
		return LowerCase
	case upper >= 2 && upper >= 4*lower:
		return Capitals
	case upperWords >= 2 && upperWords >= 4*lowerWords:
		return TitleCase
	}
	return NoStyle
}

func count(s string, is func(rune) bool) int {
	n := 0
	for _, r := range s {
		if is(r) {
			n++
		}
	}
	return n
}
