package table

import "github.com/modality-bias-eval/modbias/internal/safe"

// SkippedID is what IDs.Find gives for a row that is known but was left out.
const SkippedID = -1

// IDs matches the ids in one file to the samples of another.
type IDs struct {
	exact   map[string]int
	floats  map[string]int // ids such as "12.0", by "12"
	example string
}

// NewIDs indexes n samples by id.
func NewIDs(n int, id func(i int) string) *IDs {
	ids := &IDs{exact: make(map[string]int, n), floats: map[string]int{}}
	for i := n - 1; i >= 0; i-- {
		ids.example = id(i)
		ids.exact[id(i)] = i
		if whole := Whole(id(i)); whole != id(i) {
			ids.floats[whole] = i
		}
	}
	return ids
}

// Skip makes an id known as that of a row that was left out, unless a sample has it too.
func (ids *IDs) Skip(id string) {
	if _, taken := ids.exact[id]; !taken {
		ids.exact[id] = SkippedID
	}
}

// Find returns an id's sample, or SkippedID. The id may carry the apostrophe that our own CSV files put before a
// formula, and either side may have been saved as a float.
func (ids *IDs) Find(id string) (sample int, found bool) {
	for _, form := range []string{safe.Uncell(id), id, Whole(id)} {
		sample, found = ids.exact[form]
		if found {
			return sample, true
		}
	}
	sample, found = ids.floats[id]
	return sample, found
}

// Example is the first sample's id.
func (ids *IDs) Example() string { return ids.example }
