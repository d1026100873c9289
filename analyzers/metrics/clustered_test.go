package metrics

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func apart(n int) []int {
	groups := make([]int, n)
	for i := range groups {
		groups[i] = i
	}
	return groups
}

func TestPairedEqualsAHandCalculation(t *testing.T) {
	// Of 18 rows, 5 rise and 1 falls. With one more of each, that is 0.3 and 0.1 of 20, and 0.2 ± 1.96 √(0.36 / 20).
	changes := slices.Concat([]float64{1, 1, 1, 1, 1, -1}, make([]float64, 12))
	difference, ends := PairedDifference(changes, apart(18))
	if math.Abs(difference-4.0/18) > 1e-12 || !floats.EqualApprox(ends[:], []float64{-0.062957, 0.462957}, 1e-6) {
		t.Errorf("got %v in %v", difference, ends)
	}
	// With no change among 98 rows, it is 0 ± 1.96 √(0.02 / 100).
	if _, ends := PairedDifference(make([]float64, 98), apart(98)); !floats.EqualApprox(ends[:], []float64{-0.027718, 0.027718}, 1e-6) {
		t.Errorf("with no change, got %v", ends)
	}
}

func TestPairedAgreesWithSciPysBootstrapOverGroups(t *testing.T) {
	for _, want := range kit.ReadJSON[[]struct {
		Groups [][]float64
		Ends   []float64
	}](t, "testdata/scipy.json") {
		var groups []int
		for group, rows := range want.Groups {
			groups = append(groups, slices.Repeat([]int{group}, len(rows))...)
		}
		// The intervals are about 0.05 wide. Taking the rows of a group for independent would move an end by 0.013.
		if _, got := PairedDifference(slices.Concat(want.Groups...), groups); floats.Distance(got[:], want.Ends, math.Inf(1)) > 0.0015 {
			t.Errorf("in groups of %d: got %v, want about %v", len(want.Groups[0]), got, want.Ends)
		}
	}
}

func TestWeightsEqualAHandCalculation(t *testing.T) {
	weights := []float64{1, 1, 2, 4}
	if got := EffectiveSize(weights); got != 64.0/22 {
		t.Errorf("the effective size is %v", got)
	}
	mean, independent := WeightedClusteredMean([]float64{1, 0, 1, 0}, weights, apart(4))
	if mean != 3.0/8 || math.Abs(independent-64.0/22) > 1e-12 {
		t.Errorf("the mean is %v, of %v rows", mean, independent)
	}
}
