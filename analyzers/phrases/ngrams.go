package phrases

import (
	"iter"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// longestNGram is in characters. The shortest is one, since that is a word in Chinese.
const longestNGram = 5

// NGrams yields a hash of every run of characters within a word, as it was typed. A word includes a space at each end.
// These are the features of scikit-learn's char_wb.
func NGrams(text string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		var padded []rune
		for word := range strings.FieldsSeq(text) {
			padded = append(append(append(padded[:0], ' '), []rune(word)...), ' ')
			for first := range padded {
				key := uint64(1)
				for _, r := range padded[first:min(len(padded), first+longestNGram)] {
					key = mix(key, uint64(r))
					if !yield(key) {
						return
					}
				}
			}
		}
	}
}

// WordPairs hashes every two neighbouring words, ascending and each once. It passes over what changes when a text is
// posted again: case, punctuation, links and handles.
func WordPairs(text string) (pairs []uint32) {
	fields := slices.DeleteFunc(strings.Fields(script.Spaced(text)), func(field string) bool {
		return strings.Contains(field, "://") || strings.HasPrefix(field, "@") || field == "RT"
	})
	words := script.Words(strings.Join(fields, " "), "")
	for k := 1; k < len(words); k++ {
		pairs = append(pairs, uint32(mix(mix(0, hash(words[k-1])), hash(words[k]))))
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

// mix adds a value to a hash, in a way that depends on their order.
func mix(key, value uint64) uint64 {
	key = (key + value) * 0x9e3779b97f4a7c15
	return key ^ key>>32
}
