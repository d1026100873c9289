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
	softmax := kit.Must(fitSoftmax(want.Inputs, want.Labels))(t)
	for i, x := range want.Inputs {
		if got := softmax.Probabilities(x); !floats.EqualApprox(got[:], want.Probabilities[i], 1e-3) {
			t.Fatalf("row %d has %v, want %v", i, got, want.Probabilities[i])
		}
	}
}

func TestALabelThatGoldLacksIsNeverGiven(t *testing.T) {
	softmax := kit.Must(fitSoftmax([][]float64{{-9}, {-8}, {8}, {9}}, []int{0, 0, 2, 2}))(t)
	if p := softmax.Probabilities([]float64{9}); p[1] != 0 || p[2] < 0.8 {
		t.Errorf("the probabilities are %v", p)
	}
}
