package metrics

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

type labelled struct {
	Gold, Given       []int
	Accuracy, MacroF1 float64
	Agreement         []float64
	Kappa             *float64
	Intervals         [2]Interval
}

func (l labelled) confusion() (c Confusion) {
	for i, gold := range l.Gold {
		c.Add(analyzers.Labels()[gold], analyzers.Labels()[l.Given[i]])
	}
	return c
}

// reference is written by scripts/reference_analysis.py.
type reference struct {
	Agreement []labelled
	Bootstrap labelled
	Alpha     []struct {
		Units [][]int // -1 is a missing rating
		Alpha *float64
	}
	Wilson []struct {
		K, N int
		Ends Interval
	}
}

func read(t *testing.T) reference { return kit.ReadJSON[reference](t, "testdata/reference.json") }

func TestAccuracyAndF1EqualScikitLearns(t *testing.T) {
	absent := 0
	for i, want := range read(t).Agreement {
		c := want.confusion()
		got := []float64{c.Accuracy(), c.MacroF1(), c.Agreement(analyzers.UI), c.Agreement(analyzers.MB), c.Agreement(analyzers.UT)}
		if !floats.EqualApprox(got, append([]float64{want.Accuracy, want.MacroF1}, want.Agreement...), 1e-9) {
			t.Errorf("case %d: got %v, want %+v", i, got, want)
		}
		if !slices.Contains(slices.Concat(want.Gold, want.Given), 0) {
			absent++
		}
	}
	if absent == 0 {
		t.Error("no case has a label that is absent")
	}
}

func TestKappaEqualsScikitLearns(t *testing.T) {
	undefined := 0
	for i, want := range read(t).Agreement {
		got, defined := want.confusion().Kappa()
		if defined != (want.Kappa != nil) || defined && math.Abs(got-*want.Kappa) > 1e-9 {
			t.Errorf("case %d: got %v (defined: %v)", i, got, defined)
		}
		if !defined {
			undefined++
		}
	}
	if _, defined := (Confusion{}).Kappa(); defined || undefined == 0 {
		t.Errorf("%d cases are undefined, and that of no samples is defined: %v", undefined, defined)
	}
}

func TestAlphaEqualsTheKrippendorffPackages(t *testing.T) {
	var missing, undefined int
	for i, want := range read(t).Alpha {
		units := make([][3]int, len(want.Units))
		for u, ratings := range want.Units {
			for _, label := range ratings {
				if label < 0 {
					missing++
				} else {
					units[u][label]++
				}
			}
		}
		got, defined := Alpha(units)
		if defined != (want.Alpha != nil) || defined && math.Abs(got-*want.Alpha) > 1e-9 {
			t.Errorf("case %d: got %v (defined: %v)", i, got, defined)
		}
		if !defined {
			undefined++
		}
	}
	if missing == 0 || undefined == 0 {
		t.Errorf("the cases have %d missing ratings and %d undefined alphas", missing, undefined)
	}
}

func TestBootstrapAgreesWithSciPy(t *testing.T) {
	want := read(t).Bootstrap
	accuracy, macroF1 := want.confusion().Intervals(float64(want.confusion().Total()), seeded.Rand(0, ""))
	for i, got := range []Interval{accuracy, macroF1} {
		// Both are random; an end's standard error is about 0.2 points.
		if floats.Distance(got[:], want.Intervals[i][:], math.Inf(1)) > 0.7 {
			t.Errorf("got %v, want about %v", got, want.Intervals[i])
		}
	}
}

func TestProportionIsWilsonsOverGroups(t *testing.T) {
	for _, want := range read(t).Wilson {
		// Copying every row within its group adds no information, and must not narrow the interval.
		for _, copies := range []int{1, 7} {
			values, groups := make([]float64, copies*want.N), make([]int, copies*want.N)
			for i := range values {
				groups[i] = i / copies
				if groups[i] < want.K {
					values[i] = 1
				}
			}
			if _, got := Proportion(values, groups); !floats.EqualApprox(got[:], want.Ends[:], 1e-9) {
				t.Errorf("%d of %d in %d copies: got %v, want %v", want.K, want.N, copies, got, want.Ends)
			}
		}
	}
}
