package scoring

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

// item is noise but for the element at cue, which is large in every embedding and in one token. -1 is no cue.
func item(rng *rand.Rand, cue int) features.Item {
	vector := func(n int) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(rng.NormFloat64())
		}
		if cue >= 0 {
			v[cue] += 12
		}
		return v
	}
	return features.Item{
		Whole: vector(32), Core: vector(32), Rest: vector(32),
		Tokens: []features.Token{{Attention: 0.5}, {Attention: 0.5}}, Vectors: vector(2 * features.Components),
	}
}

// madeUp gives even rows their class in the image, and odd ones in the text, if cued.
func madeUp(n, classes int, cued bool) (Data, []int) {
	rng, pairs, all := seeded.Rand(0, ""), make([]features.Pair, n), make([]int, n)
	data := Data{Classes: classes, Positions: [2]int{1, 1}, Features: func(row int) (features.Pair, error) { return pairs[row], nil }}
	for i := range pairs {
		row := Row{Class: i / 2 % classes, Group: i}
		pairs[i] = features.Pair{item(rng, -1), item(rng, -1)}
		if cued {
			pairs[i][i%2] = item(rng, row.Class)
		}
		data.Rows = append(data.Rows, row)
		all[i] = i
	}
	return data, all
}

func fit(t *testing.T, data Data, rows []int) (*Detectors, *FitState) {
	d, memory, err := Fit(t.Context(), data, rows, analyzers.AllViews, 0, nil)
	kit.OK(t, err)
	return d, memory
}

func score(t *testing.T, d *Detectors, memory *FitState, data Data, rows []int) (scores []analyzers.Scores) {
	for _, result := range kit.Must(Score(t.Context(), d, memory, data, rows, nil))(t) {
		scores = append(scores, result.Scores)
	}
	return scores
}

func TestEachViewFindsTheCuedModality(t *testing.T) {
	t.Parallel()
	rule := analyzers.Rule{Views: analyzers.Views(), Epsilon: analyzers.DefaultEpsilon}
	for _, classes := range []int{2, 3} {
		data, rows := madeUp(720, classes, true)
		// The last rows are not in the fit, as in a data set that is too large for it.
		fitted, memory := fit(t, data, rows[:600])
		scores := score(t, fitted, memory, data, rows)
		for _, method := range append(analyzers.Views(), analyzers.Mean) {
			for _, part := range [][]int{rows[:600], rows[600:]} {
				right := 0
				for _, i := range part {
					if rule.Label(method, "", &scores[i]) == []analyzers.Label{analyzers.UI, analyzers.UT}[i%2] {
						right++
					}
				}
				if right < len(part)*9/10 {
					t.Errorf("%d classes: %s is right for %d of %d rows", classes, method, right, len(part))
				}
			}
		}
		refitted, remembered := fit(t, data, rows[:600])
		if !reflect.DeepEqual(score(t, refitted, remembered, data, rows), scores) {
			t.Error("the same data gives other scores")
		}

		// The packed networks give the flows that were scored, signed toward each row's own class.
		for _, i := range rows[:12] {
			pair, _ := data.Features(i)
			for m, basis := range fitted.TokenBases {
				pair[m].Vectors = basis.Project(pair[m]).Vectors
			}
			folds := memory.Groups.Place(i).Folds
			problem, sign := detect.ProblemOf(data.Rows[i].Class, classes)
			networks := fitted.Judges[problem].Scorers[1].(analyzers.FlowScorer).Networks
			want, size := make([]float64, 2), 0.0
			for split, fold := range folds {
				one := networks[split][fold].Flow(&pair)[i%2]
				floats.AddScaled(want, sign/detect.Splits, one)
				size += floats.Norm(one, 1) / detect.Splits
			}
			flow := TokenFlow(fitted.Networks(), &pair, data.Rows[i].Class, classes, folds[:])[i%2]
			scored := []float64{scores[i].SumImage, scores[i].SumText}[i%2]
			if floats.MaxIdx(flow) != 0 || !floats.EqualApprox(flow, want, 1e-9) || math.Abs(size-scored) > 1e-4*scored {
				t.Errorf("row %d has the token flows %v, want %v; their size is %v, and the score %v", i, flow, want, size, scored)
			}
		}
	}
}

// Of the many scores that are put to the gate here, one may pass by chance. That must not be enough for a label.
func TestNoiseIsNotCalledBias(t *testing.T) {
	t.Parallel()
	data, rows := madeUp(400, 4, false)
	rule := analyzers.Rule{Views: analyzers.Views(), Epsilon: analyzers.DefaultEpsilon}
	fitted, memory := fit(t, data, rows)
	for i, s := range score(t, fitted, memory, data, rows) {
		for _, method := range append(analyzers.Views(), analyzers.Mean) {
			if got := rule.Label(method, "", &s); got != analyzers.MB || s.Kind() != analyzers.Unsolved {
				t.Fatalf("row %d is %s by %s, of the kind %s", i, got, method, s.Kind())
			}
		}
	}
}

func TestNoNetworkOrRefitHasSeenAnyCopyOfARowThatItScores(t *testing.T) {
	t.Parallel()
	data, rows := madeUp(301, 2, true)
	d, memory := fit(t, data, rows[:300])
	folds := memory.Groups.Place(0).Folds
	other := slices.IndexFunc(rows, func(row int) bool {
		own := memory.Groups.Place(row).Folds
		return own[0] != folds[0] && own[1] == folds[1] && own[2] != folds[2]
	})
	for _, twins := range [][]int{{0, other}, rows[:40]} {
		data.Rows[300].Twins = twins
		before := kit.Must(Score(t.Context(), d, memory, data, rows[300:], nil))(t)[0]

		// Whatever has learned from one of the copies is spoiled, which must change nothing.
		var saved bytes.Buffer
		kit.OK(t, d.Write(&saved, memory))
		spoiled := kit.Must(ReadDetectors(saved.Bytes(), new(FitState)))(t)
		for _, twin := range twins {
			place := memory.Groups.Place(twin)
			for split, networks := range spoiled.Judges[0].Scorers[1].(analyzers.FlowScorer).Networks {
				for fold, network := range networks {
					if fold != place.Folds[split] {
						clear(network.Weights[features.Image])
					}
				}
			}
			for _, refit := range spoiled.Refits {
				for fold, variants := range refit.Variants {
					if fold != refit.Fold[place.Group] {
						variants[0].PartProbes[detect.Image] = variants[0].PartProbes[detect.Text]
					}
				}
			}
		}
		after := kit.Must(Score(t.Context(), spoiled, memory, data, rows[300:], nil))(t)[0]
		if !reflect.DeepEqual(before, after) || before.Scores.GapFlow < analyzers.DefaultEpsilon {
			t.Errorf("with %d copies, the scores %+v have become %+v", len(twins), before.Scores, after.Scores)
		}
	}
}
