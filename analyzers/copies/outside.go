package copies

import (
	"math"
	"math/bits"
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

// NearUnfitted reports whether a row is a near copy of one that Remember was given. The cosine is estimated from
// the sketches, and must reach what is usual among the fit rows.
func (x *Index) NearUnfitted(row Sketches) bool {
	for m := range x.Sides {
		unfitted := x.Sides[m].Unfitted
		for _, i := range row[m].alike(unfitted) {
			apart := 0
			for k, word := range unfitted[i] {
				apart += bits.OnesCount64(word ^ row[m][k])
			}
			if math.Cos(math.Pi*float64(apart)/sketchBits) >= float64(x.UsualLeast) {
				return true
			}
		}
	}
	return false
}

func median(values []float32) float32 { return slices.Sorted(slices.Values(values))[len(values)/2] }
