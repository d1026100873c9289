package copies

import (
	"cmp"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Index holds what is needed of the fit rows to find near copies among them. It is plain data.
type Index struct {
	Sides [2]Side // image, then text
	Group []int   // by fit row
	// Least is the cosine that makes a near copy of each fit row. It is stricter where a chain was cut.
	Least      []float32
	UsualLeast float32 // the median of those
}

// Side is one modality of an Index.
type Side struct {
	Centring detect.Centring
	Units    linalg.Matrix // each fit row's centred direction
	Planes   linalg.Matrix // what the sketches were made with
	Sketches []Sketch      // by fit row
	Unfitted []Sketch      // of the rows that Remember was given
}

func newSide(centring detect.Centring, units linalg.Matrix) Side {
	planes := randomPlanes(units.Cols)
	return Side{Centring: centring, Units: units, Planes: planes, Sketches: sketch(units, planes)}
}

// match is a group that a row is a near copy of.
type match struct {
	group  int
	cosine float32
}

// Near lists for each row the groups that hold a near or exact copy of it, the nearest first, and gives its
// sketches. A row's answer owes nothing to the other rows. Several goroutines may call it at once.
func (x *Index) Near(rows []Embeddings) (near [][]int, sketches []Sketches) {
	sketches = make([]Sketches, len(rows))
	matches := make([][]match, len(rows))
	for m, side := range x.Sides {
		units := side.Centring.Directions(modality(rows, m))
		for i, s := range sketch(units, side.Planes) {
			sketches[i][m] = s
			matches[i] = append(matches[i], x.matches(&side, units.Row(i), s)...)
		}
	}
	near = make([][]int, len(rows))
	for i := range near {
		near[i] = nearestFirst(matches[i])
	}
	return near, sketches
}

func (x *Index) matches(side *Side, unit []float32, s Sketch) []match {
	if linalg.Dot(unit, unit) == 0 { // it has no direction, so it is near nothing
		return nil
	}
	var found []match
	for _, row := range s.alike(side.Sketches) {
		cosine := linalg.Dot(unit, side.Units.Row(row))
		if cosine >= x.Least[row] {
			found = append(found, match{x.Group[row], cosine})
		}
	}
	return found
}

func nearestFirst(matches []match) []int {
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.cosine, a.cosine), a.group-b.group)
	})
	var near []int
	seen := map[int]bool{}
	for _, m := range matches {
		if !seen[m.group] {
			seen[m.group] = true
			near = append(near, m.group)
		}
	}
	return near
}
