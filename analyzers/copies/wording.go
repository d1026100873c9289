package copies

import (
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/phrases"
)

// This file knows a changed text by the pairs of neighbouring words that it shares with another.

const (
	// keptPairs stand for a long text. They are those with the lowest hashes, so that two copies keep the same ones.
	keptPairs = 128
	// mostHolders is how many of the texts that have a pair are looked at. It bounds the work on a common one.
	mostHolders = 32
	leastPairs  = 4
)

// Wording is what is kept of a text to know its copies by.
type Wording []uint32

// NewWording reads a text.
func NewWording(text string) Wording {
	pairs := phrases.WordPairs(text)
	return slices.Clone(pairs[:min(len(pairs), keptPairs)])
}

// Texts holds those of the fit rows. It is plain data.
type Texts struct {
	Families
	Wordings []Wording
	Holders  []uint64 // a pair in the upper half, and a text that has it in the lower; ascending
}

var textTest = test{
	isWhole: func(shared, a, b int) bool { return shared >= 2 && 10*shared >= 9*(a+b-shared) },
	isLikely: func(shared, a, b int) bool {
		return shared >= leastPairs && 2*shared >= min(a, b) && 4*shared >= max(a, b)
	},
	isSure: func(shared, a, b int) bool { return 4*shared >= 3*min(a, b) },
}

func (t *Texts) add(w Wording) {
	for _, pair := range w {
		t.Holders = append(t.Holders, uint64(pair)<<32|uint64(len(t.Wordings)))
	}
	t.Wordings = append(t.Wordings, w)
}

// overlaps compares a text with those that share most with it, apart from the one numbered self.
func (t *Texts) overlaps(w Wording, self int) (found []overlap) {
	shared := map[int]int{}
	for _, pair := range w {
		first, _ := slices.BinarySearch(t.Holders, uint64(pair)<<32)
		for _, holder := range t.Holders[first:min(len(t.Holders), first+mostHolders)] {
			if uint32(holder>>32) == pair {
				shared[int(uint32(holder))]++
			}
		}
	}
	delete(shared, self)
	alike := likest(slices.Collect(maps.Keys(shared)), func(other int) float32 { return float32(shared[other]) })
	for _, other := range alike[:min(len(alike), candidates)] {
		o := overlap{other: other, size: len(w)}
		for here, pair := range w {
			if there, has := slices.BinarySearch(t.Wordings[other], pair); has {
				o.here, o.there = append(o.here, int16(here)), append(o.there, int16(there))
			}
		}
		found = append(found, o)
	}
	return found
}
