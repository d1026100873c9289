package analyzers

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// labelGiven draws a model whose logit for the right class is ahead by skill, in each condition, and labels its rows.
func labelGiven(seed uint64, rows, classes int, skill [3]float64, temperature float64) (labels []Label, solved int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	given, class, group := make([]Given, rows), make([]int, rows), make([]int, rows)
	for i := range given {
		class[i], group[i] = rng.IntN(classes), i
		for condition := range given[i] {
			p := make([]float64, classes)
			for k := range p {
				p[k] = math.Exp(rng.NormFloat64() / temperature)
			}
			p[class[i]] *= math.Exp(skill[condition] / temperature)
			sum := floats.Sum(p)
			for k := range p {
				p[k] = math.Round(1e6*p[k]/sum) / 1e6 // as files have them
			}
			given[i][condition] = p
		}
	}
	for i, byClass := range CalibrateGiven(given, class, group, classes) {
		s := ScoreGiven(given[i], byClass[class[i]], class[i])
		labels = append(labels, threshold(s.GapBenefit, DefaultEpsilon))
		if s.Kind() == Either {
			solved++
		}
	}
	return labels, solved
}

func countOf(labels []Label, label Label) (n int) {
	for _, l := range labels {
		if l == label {
			n++
		}
	}
	return n
}

func TestCoinTossPredictionsShowNoBias(t *testing.T) {
	biased := 0
	for draw := range 100 {
		labels, solved := labelGiven(uint64(draw), 100+19*draw, 2+draw%3, [3]float64{}, 0.5)
		if countOf(labels, MB) < len(labels) || solved > 0 {
			biased++
		}
	}
	if biased > 3 {
		t.Errorf("%d of 100 draws show bias", biased)
	}
}

func TestATemperatureChangesNoLabels(t *testing.T) {
	const rows = 2000
	for _, classes := range []int{2, 6} {
		skill := [3]float64{1, 1.8, 2}
		want, _ := labelGiven(1, rows, classes, skill, 1)
		if ui, ut := countOf(want, UI), countOf(want, UT); ui < rows/50 || ut < 2*ui {
			t.Errorf("%d classes: a model that reads better than it sees has %d UI and %d UT", classes, ui, ut)
		}
		for _, temperature := range []float64{0.3, 3} {
			got, _ := labelGiven(1, rows, classes, skill, temperature)
			changed := 0
			for i := range got {
				if got[i] != want[i] {
					changed++
				}
			}
			if changed > rows/100 {
				t.Errorf("%d classes: the temperature %v changes %d labels", classes, temperature, changed)
			}
		}
	}
}

func TestThePaperRuleGoesByAModelsOwnDecisions(t *testing.T) {
	s := ScoreGiven(Given{{0.4, 0.3, 0.3}, nil, {0.45, 0.45, 0.1}}, Values{Even, Even, Even}, 0)
	if s.CorrectImage != 1 || s.CorrectText != 0 || s.CorrectBoth != 0.5 || s.PaperPhiImage-s.PaperPhiText != 1 || s.GapBenefit != 0 {
		t.Errorf("got %+v", s)
	}
}
