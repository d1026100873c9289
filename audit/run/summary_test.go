package run

import (
	"maps"
	"math"
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
)

func TestSolvableAndItsChance(t *testing.T) {
	r := &Run{Info: Info{Classes: []string{"fake", "real"}}}
	for i, p := range [][3]float64{{0.7, 0.5, 0.5}, {0.1, 0.9, 0.5}, {0.8, 0.8, 0.9}, {0.69, 0.69, 0.7}, {0.2, 0.5, 0.5}} {
		r.Samples = append(r.Samples, Sample{Class: r.Info.Classes[i/3], Group: i, Scores: analyzers.Scores{PImage: p[0], PText: p[1], PBoth: p[2]}})
	}
	// The five rows would be solved as: fake; fake or real; fake; neither; fake. Three of five classes are fake.
	const chance = (0.6 + 1 + 0.6 + 0 + 0.6) / 5
	got := SolvableOf(r)
	if got.Count != 3 || got.Share != 0.6 || math.Abs(*got.Chance-chance) > 1e-12 || !maps.Equal(got.SolvedBy, map[string]int{"image": 1, "text": 1, "either": 1, "both": 1, "none": 1}) {
		t.Errorf("got %+v, with a chance of %v", got, *got.Chance)
	}

	r.Info.Classes = append(r.Info.Classes, "satire")
	if SolvableOf(r).Chance != nil {
		t.Error("chance is known without the other classes' probabilities")
	}
	for i, rivals := range [][]string{{}, {"real", "satire"}, {}, {}, {"fake"}} {
		r.Samples[i].Rivals = rivals
	}
	if got := *SolvableOf(r).Chance; math.Abs(got-chance) > 1e-12 {
		t.Errorf("with three classes, chance is %v", got)
	}
}

func TestTheSpreadOfRefitsWidensAnInterval(t *testing.T) {
	// Their standard deviation is 0.01, and SciPy's t.ppf(0.975, 2) is 4.302653.
	got := widened(Share{Share: 0.2, Interval: metrics.Interval{0.17, 0.24}}, []float64{0.14, 0.15, 0.16})
	want := metrics.Interval{0.2 - math.Hypot(0.03, 0.04302653), 0.2 + math.Hypot(0.04, 0.04302653)}
	if math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1]) > 1e-6 {
		t.Errorf("got %v, want %v", got, want)
	}
}
