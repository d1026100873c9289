package phrases

import (
	"unicode"
	"unicode/utf8"
)

// markKinds are the Unicode categories that tell marks apart, each as a person would call it.
var markKinds = []struct{ category, name string }{
	{"Po", "a punctuation mark"},
	{"Pd", "a dash"},
	{"Ps", "an opening bracket"},
	{"Pe", "a closing bracket"},
	{"Pi", "an opening quotation mark"},
	{"Pf", "a closing quotation mark"},
	{"Pc", "an underscore"},
	{"Sc", "a currency sign"},
	{"Sm", "a mathematical sign"},
	{"Sk", "a loose accent or skin tone"},
	{"So", "an emoji or other symbol"},
	{"M", "a combining mark"},
	{"C", "an invisible character"},
}

// wordKinds are the shapes of words that have a name.
var wordKinds = map[string]string{
	"a": "a single letter", "aa": "a plain word",
	"A": "a single capital", "AA": "a word in capitals",
	"Aa": "a capitalised word of two letters", "Aaa": "a capitalised word",
	"9": "a single digit", "99": "a number",
}

// shape keeps of a word only its pattern of capitals, other letters and digits, with no run longer than two:
// "NASA" is AA, and "Covid19" is Aaa99. The shape of a mark is its Unicode category.
func shape(word string) string {
	first, _ := utf8.DecodeRuneInString(word)
	if !isAlphanumeric(first) {
		return markCategory(first)
	}
	var kinds []byte
	for _, r := range word {
		kind := kindOf(r)
		n := len(kinds)
		if unicode.IsMark(r) || n >= 2 && kinds[n-1] == kind && kinds[n-2] == kind {
			continue
		}
		kinds = append(kinds, kind)
	}
	return string(kinds)
}

func kindOf(r rune) byte {
	switch {
	case unicode.IsDigit(r):
		return '9'
	case unicode.IsUpper(r):
		return 'A'
	}
	return 'a'
}

func markCategory(r rune) string {
	for _, kind := range markKinds {
		if unicode.Is(unicode.Categories[kind.category], r) {
			return kind.category
		}
	}
	return "C" // not yet assigned by Unicode
}

// shapeName says in words what shape a word or mark has.
func shapeName(word string) string {
	s := shape(word)
	for _, kind := range markKinds {
		if kind.category == s {
			return kind.name
		}
	}
	if name, known := wordKinds[s]; known {
		return name
	}
	return `a word shaped like "` + word + `"`
}
