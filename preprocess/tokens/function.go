package tokens

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/preprocess/script"
)

const (
	// commonPieces is how many of an English vocabulary's likeliest pieces are looked through for function words.
	commonPieces = 200
	// shortWord is the most letters that a function word of a multilingual vocabulary has.
	shortWord = 4
)

// isMultilingual says whether over a tenth of the pieces are in other scripts than Latin. An English vocabulary has
// next to none, and those of the multilingual models have a quarter or more.
func isMultilingual(pieces map[string]piece) bool {
	isOther := func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }
	others := 0
	for text := range pieces {
		if strings.ContainsFunc(text, isOther) {
			others++
		}
	}
	return 10*others > len(pieces)
}

// scored is a piece's text with its score, which is higher for a commoner piece in both Unigram and BPE.
type scored struct {
	text  string
	score float32
}

func commonest(all []scored, n int) []scored {
	slices.SortFunc(all, func(a, b scored) int {
		if order := cmp.Compare(b.score, a.score); order != 0 {
			return order
		}
		return cmp.Compare(a.text, b.text)
	})
	return all[:min(n, len(all))]
}

// englishFunctionWords takes the words among the likeliest pieces, and single letters.
func englishFunctionWords(pieces map[string]piece) func(word string) bool {
	all := make([]scored, 0, len(pieces))
	for text, p := range pieces {
		all = append(all, scored{text, p.score})
	}
	common := map[string]bool{}
	for _, p := range commonest(all, commonPieces) {
		if word, ok := strings.CutPrefix(p.text, space); ok {
			common[word] = true
		}
	}
	return func(word string) bool { return common[word] || singleLetter(word) }
}

// multilingualFunctionWords rests on what all languages share: their function words are short and common. Alphabets
// are ranked apart, or the best-represented one would take every place. Of an alphabet's n short words the commonest
// √n count, so that Latin, which serves many languages, gets more than Thai. So do single letters, and bare punctuation.
// The rule reads only the vocabulary, so a caption's core does not depend on the other captions.
func multilingualFunctionWords(pieces map[string]piece) func(word string) bool {
	scripts := scriptNames{}
	byAlphabet := map[string][]scored{}
	for text, p := range pieces {
		word, afterSpace := strings.CutPrefix(text, space)
		first, _ := utf8.DecodeRuneInString(word)
		// In a script with spaces, a piece that follows none is only the end of a word.
		isWord := afterSpace != script.Unspaced(first)
		if isWord && isShort(word) {
			alphabet := scripts.alphabet(word)
			byAlphabet[alphabet] = append(byAlphabet[alphabet], scored{word, p.score})
		}
	}
	common := map[string]bool{}
	for _, words := range byAlphabet {
		quota := int(math.Sqrt(float64(len(words))))
		for _, word := range commonest(words, quota) {
			common[word.text] = true
		}
	}
	return func(word string) bool {
		bare := strings.TrimFunc(word, func(r rune) bool { return unicode.IsPunct(r) || dropPunctuation(r) < 0 })
		return bare == "" || common[bare] || isOneLetter(bare)
	}
}

// isShort says whether a piece is a short word in lower case. A Chinese character says as much as several letters.
func isShort(word string) bool {
	letters := 0
	for _, r := range word {
		switch {
		case unicode.IsMark(r) && letters > 0:
		case !unicode.IsLetter(r) || unicode.ToLower(r) != r:
			return false
		case unicode.Is(unicode.Han, r):
			letters += shortWord
		default:
			letters++
		}
	}
	return letters > 0 && letters <= shortWord
}

// isOneLetter is false for a Chinese character and a Korean syllable, either of which may be a noun.
func isOneLetter(word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	return size == len(word) && unicode.IsLetter(first) && !unicode.In(first, unicode.Han, unicode.Hangul)
}

// scriptNames remembers each letter's script, since finding it means trying them all.
type scriptNames map[rune]string

// alphabet is the script of a word's first letter. Latin with accents is an alphabet of its own, or English would
// leave no place for Vietnamese.
func (s scriptNames) alphabet(word string) string {
	first, _ := utf8.DecodeRuneInString(word)
	if _, known := s[first]; !known {
		for name, table := range unicode.Scripts {
			if unicode.Is(table, first) {
				s[first] = name
			}
		}
	}
	if s[first] == "Latin" && len(word) > utf8.RuneCountInString(word) {
		return "Latin with accents"
	}
	return s[first]
}
