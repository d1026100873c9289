package copies

import (
	"slices"
)

// Sketches are those of a row's image and caption.
type Sketches [2]Sketch

// Remember adds rows of the same data set that were not fitted on. There may be a million, so only their sketches
// are kept. A picture or caption that is widespread among them is a copy of nothing, as it is among the fit rows.
func (x *Index) Remember(rows []Sketches) {
	for m := range x.Sides {
		counts := map[Sketch]int{}
		for _, row := range rows {
			counts[row[m]]++
		}
		for _, row := range rows {
			if n := counts[row[m]]; n > 0 && float64(n) <= widespread*float64(len(rows)+len(x.Group)) {
				x.Sides[m].Unfitted = append(x.Sides[m].Unfitted, row[m])
			}
			delete(counts, row[m])
		}
	}
}

// RememberFitRows does the same for the fit rows of an index that has no Pictures or Texts to know their copies by.
func (x *Index) RememberFitRows() {
	for m := range x.Sides {
		x.Sides[m].Unfitted = append(x.Sides[m].Unfitted, x.Sides[m].Sketches...)
	}
}

// CopiesUnfitted reports whether a row is a copy of one that Remember was given. Embeddings can tell that only where
// they are all but the same.
func (x *Index) CopiesUnfitted(row Sketches) bool {
	const sameWithin = 36 // bits, which a cosine of 0.9 gives on average
	for m := range x.Sides {
		unfitted := x.Sides[m].Unfitted
		if slices.ContainsFunc(row[m].alike(unfitted), func(i int) bool { return row[m].apart(&unfitted[i]) <= sameWithin }) {
			return true
		}
	}
	return false
}
