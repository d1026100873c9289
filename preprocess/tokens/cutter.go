package tokens

import (
	"strings"

	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// A cutter makes words of a field, which is what lies between two spaces. That is one word, unless its script has
// no spaces. The field is tokenized whole and cut afterwards, so that its ids stay those of transformers.
type cutter struct {
	prepare    func(text string) string // what the tokenizer makes of some text before it looks for pieces
	isFunction func(prepared string) bool
	size       func(id int64) int // how many bytes of prepared text a token spells, not counting spaces
	limit      int                // of a caption's tokens
}

// add appends a field's words to c, as far as there is room.
func (k cutter) add(c *Caption, caption string, field Word) {
	for _, word := range k.cut(caption, field) {
		word.Function = k.isFunction(k.prepare(caption[word.Start:word.End]))
		c.add(word, k.limit)
	}
}

// cut parts a field at each break that does not fall inside a token.
func (k cutter) cut(caption string, field Word) (words []Word) {
	rest := field
	measured := field.Start
	taken := 0 // of the rest's tokens
	owed := 0  // bytes before the break that those tokens do not spell
	for at := range script.Breaks(caption[field.Start:field.End]) {
		at += field.Start
		text := k.prepare(caption[measured:at])
		owed += len(text) - strings.Count(text, " ")
		measured = at
		for owed > 0 && taken < len(rest.IDs) {
			owed -= k.size(rest.IDs[taken])
			taken++
		}
		if owed != 0 || taken == 0 || taken == len(rest.IDs) {
			continue
		}
		words = append(words, Word{Start: rest.Start, End: at, IDs: rest.IDs[:taken:taken]})
		rest = Word{Start: at, End: field.End, IDs: rest.IDs[taken:]}
		taken = 0
		if len(words) > k.limit {
			break
		}
	}
	return append(words, rest)
}
