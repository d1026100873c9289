package detect

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// distinctLooks lists one of each set of rows that agree to five decimals, in the order of their values.
func distinctLooks(m linalg.Matrix) []int {
	compare := func(a, b int) int {
		return slices.CompareFunc(m.Row(a), m.Row(b), func(x, y float32) int {
			return cmp.Compare(math.Round(1e5*float64(x)), math.Round(1e5*float64(y)))
		})
	}
	rows := make([]int, m.Rows)
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, compare)
	return slices.CompactFunc(rows, func(a, b int) bool { return compare(a, b) == 0 })
}

// largest lists the places of the k largest values, the largest first. Few values get into the list, so this is
// much quicker than sorting them all.
func largest(values []float32, k int) []int {
	best := make([]int, 0, k+1)
	bar := float32(math.Inf(-1))
	for i, value := range values {
		if value <= bar {
			continue
		}
		place := sort.Search(len(best), func(p int) bool { return values[best[p]] < value })
		best = slices.Insert(best, place, i)
		if len(best) >= k {
			best = best[:k]
			bar = values[best[k-1]]
		}
	}
	return best
}
