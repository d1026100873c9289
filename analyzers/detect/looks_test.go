package detect

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestLooksHoldTheirSizesInDistinctRows(t *testing.T) {
	const rows, width = 120, 16
	rng := rand.New(rand.NewPCG(1, 1))
	x := linalg.NewMatrix(rows, width)
	for i := range x.Data {
		x.Data[i] = float32(rng.NormFloat64())
	}
	thrice := linalg.Matrix{Rows: 3 * rows, Cols: width, Data: slices.Repeat(x.Data, 3)}
	l := testkit.Must(fitLooks(t.Context(), thrice, slices.Repeat([]float64{3 * rows}, width)))(t)

	held := make([]int, l.Count())
	for _, found := range l.Of(l.Whiten(x), NewUnionFind(rows+1), 100) {
		for _, look := range found {
			held[look-100]++
		}
	}
	if want := slices.Repeat([]int{16, 24, 36}, rows); !slices.Equal(held, want) {
		t.Errorf("the looks hold %v rows; want %v", held, want)
	}
}

func TestLargestEqualsSorting(t *testing.T) {
	order := rand.New(rand.NewPCG(2, 2)).Perm(500)
	values := make([]float32, len(order))
	for rank, place := range order {
		values[place] = -float32(rank)
	}
	if got := largest(values, 40); !slices.Equal(got, order[:40]) {
		t.Errorf("got %v; want %v", got, order[:40])
	}
}
