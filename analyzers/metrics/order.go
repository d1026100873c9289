package metrics

import (
	"cmp"
	"math"
)

// Places ranks values from the largest, which is 1. Equal ones share the better place.
func Places(values []float64) []int {
	places := make([]int, len(values))
	for i, v := range values {
		places[i] = 1
		for _, other := range values {
			if other > v {
				places[i]++
			}
		}
	}
	return places
}

// Tau is Kendall's τ-b: 1 if two lists of values have one order, and -1 if opposite ones. It is undefined if all
// values of a list are equal. gonum's does not allow for ties.
func Tau(a, b []float64) (tau float64, defined bool) {
	var agreement, untiedA, untiedB int
	for i := range a {
		for j := range i {
			inA, inB := cmp.Compare(a[i], a[j]), cmp.Compare(b[i], b[j])
			agreement += inA * inB
			untiedA += inA * inA
			untiedB += inB * inB
		}
	}
	if untiedA == 0 || untiedB == 0 {
		return 0, false
	}
	return float64(agreement) / math.Sqrt(float64(untiedA)*float64(untiedB)), true
}
