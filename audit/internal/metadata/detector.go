package metadata

import "github.com/modality-bias-eval/modbias/preprocess/dataset"

// Example is a sample to learn from.
type Example struct {
	Sample *dataset.Sample
	Class  int
	Weight float64
}

// Fit grows the baseline's tree on any weighted samples, and returns what names another's class. ownIDs is as for Baseline.
func Fit(examples []Example, classes int, ownIDs bool) func(*dataset.Sample) int {
	rows := make([]example, len(examples))
	for i, e := range examples {
		rows[i] = example{values(e.Sample), e.Class, e.Weight}
	}
	tree := grow(rows, usable(ownIDs), classes, 0)
	return func(s *dataset.Sample) int { return tree.predict(values(s)) }
}

// usable lists the fields that a detector may see.
func usable(ownIDs bool) (all []int) {
	for field := range fields {
		if ownIDs || field < len(fields)-1 {
			all = append(all, field)
		}
	}
	return all
}
