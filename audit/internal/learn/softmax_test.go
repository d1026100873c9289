package learn

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// scripts/reference_analysis.py has written what scikit-learn's LogisticRegression makes of the case.
func TestTheRegressionIsScikitLearns(t *testing.T) {
	want := kit.ReadJSON[struct {
		Inputs, Probabilities [][]float64
		Labels                []int
	}](t, "testdata/sklearn.json")
	softmax := kit.Must(fitSoftmax(t.Context(), want.Inputs, want.Labels))(t)
	for i, x := range want.Inputs {
		if got := softmax.Probabilities(x); !floats.EqualApprox(got[:], want.Probabilities[i], 1e-3) {
			t.Fatalf("row %d has %v, want %v", i, got, want.Probabilities[i])
		}
	}
}

func TestALabelThatGoldLacksIsNeverGiven(t *testing.T) {
	softmax := kit.Must(fitSoftmax(t.Context(), [][]float64{{-9}, {-8}, {8}, {9}}, []int{0, 0, 2, 2}))(t)
	if p := softmax.Probabilities([]float64{9}); p[1] != 0 || p[2] < 0.8 {
		t.Errorf("the probabilities are %v", p)
	}
}

// A resample of a small gold file can hold one label alone.
func TestTheOnlyLabelOfGoldIsCertain(t *testing.T) {
	softmax := kit.Must(fitSoftmax(t.Context(), [][]float64{{-1}, {0}, {2}}, []int{1, 1, 1}))(t)
	if p := softmax.Probabilities([]float64{9}); p != [3]float64{0, 1, 0} {
		t.Errorf("the probabilities are %v", p)
	}
}
