package detect

import (
	"fmt"
	"math"
	"slices"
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
		problem := Problem{Sign: want.Sign, Group: count(len(pairs)), Fold: want.Fold}
		points := kit.Must(FitSpace(t.Context(), pairs, false))(t).Locate(pairs)
		probes := kit.Must(FitProbes(t.Context(), points, []Problem{problem}))(t)[0]
		scores, logits := make([]float64, len(pairs)), make([]float64, len(pairs))
		for i := range scores {
			scores[i] = probes.Signals(&points[i], want.Fold[i]).Probe[Image]
		}
		c := Calibrate(problem, func(i int) []float64 { return []float64{scores[i], want.Second[i]} })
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
	rng, problem := seeded.Rand(0, ""), Problem{Group: count(n)}
	var rows [][]float64
	for i := range n {
		sign := float64(1 - 2*min(i%4, 1)) // a quarter are positive
		good, nuisance := sign+rng.NormFloat64(), rng.NormFloat64()
		problem.Sign = append(problem.Sign, sign)
		rows = append(rows, []float64{rng.NormFloat64(), -good, 5, good + nuisance, 0.3*sign + nuisance})
	}
	useless := Calibrate(problem, func(i int) []float64 { return rows[i][:3] })
	if p := Sigmoid(useless.Logit(3, -3, 9)); p != 0.5 {
		t.Errorf("noise, a reversed score and a constant give p = %v", p)
	}
	// The last score passes the gate, but beside the other it would be best subtracted.
	if c := Calibrate(problem, func(i int) []float64 { return rows[i][3:] }); !(c.Weight[0] > 0) || c.Weight[1] != 0 {
		t.Errorf("the weights are %v", c.Weight)
	}
	if c := Calibrate(problem, func(i int) []float64 { return rows[i][4:] }); !(c.Weight[0] > 0) {
		t.Error("the last score does not pass the gate alone")
	}
	// The same rows in four groups are four observations.
	for i := range problem.Group {
		problem.Group[i] = i % 4
	}
	if c := Calibrate(problem, func(i int) []float64 { return rows[i][4:] }); c.Weight[0] != 0 {
		t.Error("a score passes the gate on four groups")
	}
}

func unrelated(n int) []Row {
	rows := make([]Row, n)
	for i := range rows {
		rows[i] = Row{Class: i % 2, Content: [2]string{fmt.Sprint("image", i), fmt.Sprint("text", i)}}
	}
	return rows
}

func TestGroupsChainThroughImagesCaptionsAndTags(t *testing.T) {
	rows := unrelated(40)
	rows[5].Content[features.Image] = rows[1].Content[features.Image]
	rows[3].Content[features.Text] = rows[5].Content[features.Text]
	rows[3].Tag, rows[0].Tag = "event", "event"
	groups, repeats := Group(rows)
	if want := []int{0, 0, 1, 0, 2, 0, 3}; !slices.Equal(groups[:7], want) || len(repeats) != 2 {
		t.Errorf("groups %v, want %v; %d repeats", groups[:7], want, len(repeats))
	}
}

func TestWidespreadRepeats(t *testing.T) {
	for name, c := range map[string]struct {
		rows, ofClass, othersOfClass int // of 200
		widespread, shortcut         bool
	}{
		"a tenth exactly":              {20, 20, 90, false, false},
		"one class":                    {21, 21, 90, true, true},
		"95% one class":                {40, 38, 80, true, true},
		"mixed":                        {40, 37, 80, true, false},
		"the class is common anywhere": {40, 40, 128, true, false},
	} {
		rows := unrelated(200)
		for i := range rows {
			rows[i].Class = 0
			if i < c.ofClass || i >= c.rows && i < c.rows+c.othersOfClass {
				rows[i].Class = 1
			}
			if i < c.rows {
				rows[i].Content[features.Text] = "the same"
			}
		}
		groups, repeats := Group(rows)
		if r := repeats[0]; r.Widespread != c.widespread || r.Shortcut != c.shortcut || (groups[0] != groups[1]) != c.widespread {
			t.Errorf("%s: got %+v", name, r)
		}
	}
}

func TestSplitKeepsGroupsWholeAndStrataEven(t *testing.T) {
	rng := seeded.Rand(0, "")
	groups, strata := make([]int, 1000), make([]int, 1000)
	for i := range groups {
		groups[i], strata[i] = rng.IntN(400), rng.IntN(10)/9
	}
	folds := Split(groups, strata, rng)
	var counts [2][Folds]int
	of := map[int]int{}
	for i, fold := range folds {
		if first, seen := of[groups[i]]; seen && first != fold {
			t.Fatalf("group %d straddles folds", groups[i])
		}
		of[groups[i]] = fold
		counts[strata[i]][fold]++
	}
	for stratum, sizes := range counts {
		if slices.Max(sizes[:])-slices.Min(sizes[:]) > 3 {
			t.Errorf("stratum %d is spread as %v", stratum, sizes)
		}
	}
	if slices.Equal(folds, Split(groups, strata, rng)) {
		t.Error("two splits are the same")
	}
}
