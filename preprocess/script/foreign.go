package script

import (
	"strings"
	"unicode"
)

// Foreign says whether most of a caption's words are in letters that an English model has hardly seen: those of any
// script but Latin, and Vietnamese. Letters alone cannot tell German or Indonesian from English.
func Foreign(caption string) bool {
	isForeign := beyondLatin
	if strings.ContainsFunc(caption, isVietnamese) {
		isForeign = beyondASCII
	}
	words, foreign := 0, 0
	for word := range strings.FieldsSeq(Spaced(caption)) {
		if strings.ContainsFunc(word, unicode.IsLetter) {
			words++
		}
		if strings.ContainsFunc(word, isForeign) {
			foreign++
		}
	}
	return 2*foreign > words
}

// beyondLatin passes over the letters that no script owns, such as the bold ones of mathematics.
func beyondLatin(r rune) bool { return beyondASCII(r) && !unicode.In(r, unicode.Latin, unicode.Common) }

func beyondASCII(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) }

// isVietnamese is true of the vowels with tone marks that Unicode added for that language.
func isVietnamese(r rune) bool { return r >= 'Ạ' && r <= 'ỹ' }
