package balance

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// normal draws classes of the given sizes. Each has a score of its own, in which it lies a shift above the others.
func normal(shift float64, sizes ...int) Data {
	rng, d := seeded.Rand(0, "normal"), Data{Classes: len(sizes)}
	for class, size := range sizes {
		for range size {
			row := Row{Class: class}
			for range sizes {
				row.Scores = append(row.Scores, rng.NormFloat64())
			}
			row.Scores[class] += shift
			d.Rows = append(d.Rows, row)
		}
	}
	rng.Shuffle(len(d.Rows), func(a, b int) { d.Rows[a], d.Rows[b] = d.Rows[b], d.Rows[a] })
	return d
}

func matched(t *testing.T, d Data) []float64 {
	weights := make([]float64, len(d.Rows))
	for _, row := range kit.Must(d.Match(t.Context()))(t) {
		weights[row]++
	}
	if slices.Max(weights) > 1 {
		t.Fatal("a row was matched twice")
	}
	return weights
}

// bestAccuracy is that of the best threshold on any one score, at telling the first class from the second.
func bestAccuracy(d Data, weights []float64) (best float64) {
	for k := range d.scores() {
		order := make([]int, len(d.Rows))
		scores := d.column(k)
		floats.Argsort(scores, order)
		var values, by [2][]float64
		for at, row := range order {
			if class := d.Rows[row].Class; class < 2 && weights[row] > 0 {
				values[class] = append(values[class], scores[at])
				by[class] = append(by[class], weights[row])
			}
		}
		best = max(best, (1+stat.KolmogorovSmirnov(values[0], by[0], values[1], by[1]))/2)
	}
	return best
}

func totals(d Data, weights []float64) []float64 {
	sums := make([]float64, d.Classes)
	for i, row := range d.Rows {
		sums[row.Class] += weights[i]
	}
	return sums
}

func TestNoScoreTellsTheClassAnyMore(t *testing.T) {
	t.Parallel()
	oneScore := normal(1.5, 4000, 4000)
	for i := range oneScore.Rows {
		oneScore.Rows[i].Scores[1] = 0
	}
	for k, d := range []Data{oneScore, normal(1.2, 4000, 4000), normal(1.2, 8000, 1000), normal(1.2, 4000, 6000, 4000, 5000)} {
		if before := bestAccuracy(d, slices.Repeat([]float64{1}, len(d.Rows))); before < 0.7 {
			t.Fatalf("case %d: the accuracy is only %v to begin with", k, before)
		}
		for name, weights := range map[string][]float64{"matched": matched(t, d), "weighted": kit.Must(d.Weights(t.Context()))(t)} {
			sums := totals(d, weights)
			if got := bestAccuracy(d, weights); got > 0.54 || slices.Max(sums)-slices.Min(sums) > 1e-6 || metrics.EffectiveSize(weights) < 1000 {
				t.Errorf("case %d, %s: the accuracy is %v, and the classes weigh %v", k, name, got, sums)
			}
		}
	}
}

func TestManyClassesAreMatchedThoughNoRowHasACloseNeighbour(t *testing.T) {
	t.Parallel()
	d, other := normal(0.6, slices.Repeat([]int{1000}, 6)...), seeded.Rand(0, "second modality")
	for i, row := range d.Rows {
		for range 6 {
			d.Rows[i].Scores = append(d.Rows[i].Scores, other.NormFloat64())
		}
		d.Rows[i].Scores[6+row.Class] += 0.6
	}
	weights := matched(t, d)
	if sums := totals(d, weights); slices.Min(sums) < 200 || slices.Max(sums) != slices.Min(sums) || d.Imbalance(weights) > 0.25 {
		t.Errorf("the classes have %v rows, and an imbalance of %v", sums, d.Imbalance(weights))
	}
}

func TestMatchKeepsAllThatTwoNormalsHaveInCommon(t *testing.T) {
	t.Parallel()
	// Two unit normals whose means are d apart have 2 Φ(-d/2) of their mass in common.
	d := normal(1.2, 20000, 20000)
	common := 2 * distuv.UnitNormal.CDF(-1.2*math.Sqrt2/2)
	if kept := stat.Mean(matched(t, d), nil); kept < common {
		t.Errorf("kept %v of the rows, where %v are in common", kept, common)
	}
}

func TestWeightsAreTheOverlapWeightsOfTheTrueModel(t *testing.T) {
	t.Parallel()
	d := normal(1.2, 5000, 5000)
	var want []float64
	for _, row := range d.Rows {
		logOdds := 1.2 * (row.Scores[row.Class] - row.Scores[1-row.Class])
		want = append(want, 1/(1+math.Exp(logOdds)))
	}
	floats.Scale(1/stat.Mean(want, nil), want)
	got := kit.Must(d.Weights(t.Context()))(t)
	if apart := floats.Distance(got, want, 1) / float64(len(want)); apart > 0.05 || d.Imbalance(got) > 0.005 {
		t.Errorf("the weights are %v from the true ones on average, and leave an imbalance of %v", apart, d.Imbalance(got))
	}
}

func TestImbalanceEqualsAHandCalculation(t *testing.T) {
	t.Parallel()
	// The means are 1 and 4, and each row that counts lies 1 from its own.
	d := Data{Classes: 2, Rows: []Row{{0, []float64{0}, nil}, {0, []float64{2}, nil}, {1, []float64{3}, nil}, {1, []float64{5}, nil}, {1, []float64{9}, nil}}}
	if got := d.Imbalance([]float64{1, 1, 2, 2, 0}); math.Abs(got-3) > 1e-9 {
		t.Errorf("got %v", got)
	}
}

func TestAShortcutThatTheScoresMissIsEvenedOut(t *testing.T) {
	t.Parallel()
	d := normal(0, 500, 500)
	d.Shortcuts = 1
	carriers := d.byClass()[1][:100]
	for _, row := range carriers {
		d.Rows[row].Carries = []int{0}
	}
	for name, weights := range map[string][]float64{"matched": matched(t, d), "weighted": kit.Must(d.Weights(t.Context()))(t)} {
		left := 0.0
		for _, row := range carriers {
			left += weights[row]
		}
		if left > 10 || metrics.EffectiveSize(weights) < 750 {
			t.Errorf("%s: its carriers weigh %v, and all rows are worth %v", name, left, metrics.EffectiveSize(weights))
		}
	}
}

func TestAllOrNothingIsAlike(t *testing.T) {
	t.Parallel()
	same := normal(0, 30000, 20000)
	for i := range same.Rows {
		same.Rows[i].Scores = []float64{0.5, float64(i%2) + 1e-5*float64(same.Rows[i].Class)}
	}
	if kept := floats.Sum(matched(t, same)); kept != 40000 {
		t.Errorf("of classes whose scores differ only in their last digits, %v rows were kept", kept)
	}
	if kept := floats.Sum(matched(t, normal(12, 300, 300))); kept != 0 {
		t.Errorf("of classes that lie far apart, %v rows were kept", kept)
	}
}

func TestTheTreeFindsWhatAFullSearchFinds(t *testing.T) {
	t.Parallel()
	d := normal(1, 300, 300, 300)
	classes := d.byClass()
	free, tree := slices.Clone(classes[0]), newTree(d.Rows, classes[0])
	for _, row := range classes[1] {
		want, least := -1, 1.0
		for _, other := range free {
			if apart := floats.Distance(d.Rows[row].Scores, d.Rows[other].Scores, 2); apart < least {
				want, least = other, apart
			}
		}
		if got, _ := tree.nearest(d.Rows[row].Scores, 1); got != want {
			t.Fatalf("got row %d, want %d", got, want)
		}
		if want >= 0 {
			tree.remove(want)
			free = slices.DeleteFunc(free, func(other int) bool { return other == want })
		}
	}
	if len(free) == 0 || len(free) > 200 {
		t.Errorf("%d rows were out of reach", len(free))
	}
}

// countingContext counts the steps of a fit, each of which asks whether to stop.
type countingContext struct {
	context.Context
	asked int
}

func (c *countingContext) Err() error {
	c.asked++
	return c.Context.Err()
}

func TestClassesWithNothingInCommonAreGivenUpAfterAFewSteps(t *testing.T) {
	t.Parallel()
	ctx := &countingContext{Context: t.Context()}
	rows := kit.Must(normal(3, slices.Repeat([]int{40}, 50)...).standardised().draw(ctx))(t)
	if rows != nil || ctx.asked > 100 {
		t.Errorf("%d rows are drawn, after %d steps", len(rows), ctx.asked)
	}
}
