package detector

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

func count(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// The second case has more dimensions than rows, and more of both than a probe has components.
func TestProbesAndCalibrationEqualScikitLearns(t *testing.T) {
	for _, want := range kit.ReadJSON[[]struct {
		Embeddings                   [][]float32
		Sign, Scores, Second, Logits []float64
		Fold                         []int
	}](t, "testdata/sklearn.json") {
		pairs := make([]features.Pair, len(want.Sign))
		for i, e := range want.Embeddings {
			pairs[i] = features.Pair{{Whole: e}, {Whole: e}}
		}
		task := Task{Sign: want.Sign, Group: count(len(pairs)), Fold: want.Fold}
		points := kit.Must(FitSpace(t.Context(), pairs, false))(t).Locate(pairs)
		probes := kit.Must(FitProbes(t.Context(), points, []Task{task}))(t)[0]
		scores, logits := make([]float64, len(pairs)), make([]float64, len(pairs))
		for i := range scores {
			scores[i] = probes.Signals(&points[i], want.Fold[i]).Probe[Image]
		}
		c := Calibrate(task, func(i int) []float64 { return []float64{scores[i], want.Second[i]} })
		for i := range logits {
			logits[i] = c.Logit(scores[i], want.Second[i])
		}
		if !floats.EqualApprox(scores, want.Scores, 1e-8) || !floats.EqualApprox(logits, want.Logits, 1e-5) {
			t.Errorf("%d rows: scores are off by %g and logits by %g", len(pairs),
				floats.Distance(scores, want.Scores, math.Inf(1)), floats.Distance(logits, want.Logits, math.Inf(1)))
		}
	}
}

func TestCalibrationGivesNoWeightWithoutEvidence(t *testing.T) {
	const n = 400
	rng, task := seeded.Rand(0, ""), Task{Group: count(n)}
	var rows [][]float64
	for i := range n {
		sign := float64(1 - 2*min(i%4, 1)) // a quarter are positive
		good, nuisance := sign+rng.NormFloat64(), rng.NormFloat64()
		task.Sign = append(task.Sign, sign)
		rows = append(rows, []float64{rng.NormFloat64(), -good, 5, good + nuisance, 0.3*sign + nuisance})
	}
	useless := Calibrate(task, func(i int) []float64 { return rows[i][:3] })
	if p := Sigmoid(useless.Logit(3, -3, 9)); p != 0.5 {
		t.Errorf("noise, a reversed score and a constant give p = %v", p)
	}
	// The last score passes the gate, but beside the other it would be best subtracted.
	if c := Calibrate(task, func(i int) []float64 { return rows[i][3:] }); !(c.weight[0] > 0) || c.weight[1] != 0 {
		t.Errorf("the weights are %v", c.weight)
	}
	if c := Calibrate(task, func(i int) []float64 { return rows[i][4:] }); !(c.weight[0] > 0) {
		t.Error("the last score does not pass the gate alone")
	}
	// The same rows in four groups are four observations.
	for i := range task.Group {
		task.Group[i] = i % 4
	}
	if c := Calibrate(task, func(i int) []float64 { return rows[i][4:] }); c.weight[0] != 0 {
		t.Error("a score passes the gate on four groups")
	}
}
