package phrases

import (
	"iter"
	"slices"
)

const (
	longestWords, longestShapes = 2, 3
	// least is how many captions must hold a run for it to be a motif.
	least = 6
)

// Vocabulary is the motifs of some captions: the runs of up to two words or marks, and of up to three of their
// shapes, that are common enough. A motif's number is its place here.
type Vocabulary struct {
	Keys []uint64 // the runs' hashes, ascending
}

// NewVocabulary collects the motifs of the captions.
func NewVocabulary(captions []Caption) Vocabulary {
	var all []uint64
	for i := range captions {
		all = append(all, captions[i].keys()...)
	}
	slices.Sort(all)
	var common []uint64
	for i := least - 1; i < len(all); i++ {
		if all[i] == all[i-least+1] {
			common = append(common, all[i])
		}
	}
	return Vocabulary{Keys: slices.Clone(slices.Compact(common))}
}

// Of lists a caption's motifs, ascending.
func (v Vocabulary) Of(c *Caption) []int32 {
	var motifs []int32
	for _, key := range c.keys() {
		if motif, known := slices.BinarySearch(v.Keys, key); known {
			motifs = append(motifs, int32(motif))
		}
	}
	return motifs
}

// Pattern spells a motif out. The caption must be one that has it.
func (v Vocabulary) Pattern(motif int32, c *Caption) Pattern {
	for r := range c.runs() {
		if c.key(r) == v.Keys[motif] {
			return c.pattern(r)
		}
	}
	return Pattern{}
}

// keys lists the hashes of the caption's runs, ascending and each once.
func (c *Caption) keys() []uint64 {
	keys := make([]uint64, 0, (longestWords+longestShapes)*len(c.words))
	for r := range c.runs() {
		keys = append(keys, c.key(r))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *Caption) runs() iter.Seq[run] {
	return func(yield func(run) bool) {
		for first := range c.words {
			for length := 1; length <= longestShapes && c.holds(run{first: first, length: length}); length++ {
				if !yield(run{first, length, true}) {
					return
				}
				if length <= longestWords && !yield(run{first, length, false}) {
					return
				}
			}
		}
	}
}

// key mixes the words' hashes in a way that depends on their order.
func (c *Caption) key(r run) uint64 {
	var key uint64
	if r.shapes { // the word "aa" is not the shape aa
		key = 1
	}
	for _, w := range c.words[r.first : r.first+r.length] {
		key = mix(key, w.key(r.shapes))
	}
	return key
}
