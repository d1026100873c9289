package learn

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
)

// The aims of a tuning.
const (
	AimAccuracy = "accuracy"
	AimMacroF1  = "macro-f1"
)

// Tally compares the labels of one of a rule's views or votes with gold.
func Tally(r analyzers.Rule, method string, examples []Example) (table metrics.Confusion) {
	Count(&table, examples, func(e Example) analyzers.Label { return r.Label(method, e.ID, &e.Scores) })
	return table
}

// FitThresholds gives each view the threshold at which it best meets the aim by itself, and then the vote its best weights and,
// for the mean, its best threshold. Of equally good choices it takes the nearest to the defaults, and it never
// looks at the values that r had, which may have been tuned on the same examples.
func FitThresholds(r analyzers.Rule, examples []Example, aim string) analyzers.Rule {
	r.Thresholds, r.Weights = nil, nil
	own := map[string]float64{}
	for _, view := range r.Views {
		own[view] = best(view, examples, aim, withEpsilons(r)).Epsilon
	}
	r.Thresholds, r.Epsilon = own, analyzers.DefaultEpsilon
	switch r.Vote {
	case analyzers.Mean:
		var candidates []analyzers.Rule
		for _, weighted := range withWeights(r) {
			candidates = append(candidates, withEpsilons(weighted)...)
		}
		return best(r.Vote, examples, aim, candidates)
	case analyzers.Weighted:
		return best(r.Vote, examples, aim, withWeights(r))
	}
	return r
}

func best(method string, examples []Example, aim string, candidates []analyzers.Rule) (chosen analyzers.Rule) {
	most := -1.0
	for _, r := range candidates {
		table := Tally(r, method, examples)
		merit := table.Accuracy()
		if aim == AimMacroF1 {
			merit = table.MacroF1()
		}
		if merit > most {
			chosen, most = r, merit
		}
	}
	return chosen
}

// withEpsilons tries 0 to 0.95 in steps of 0.05.
func withEpsilons(r analyzers.Rule) (rules []analyzers.Rule) {
	for step := range 20 {
		r.Epsilon = float64(step) / 20
		rules = append(rules, r)
	}
	distance := func(r analyzers.Rule) int { return int(math.Round(20 * math.Abs(r.Epsilon-analyzers.DefaultEpsilon))) }
	slices.SortStableFunc(rules, func(a, b analyzers.Rule) int { return distance(a) - distance(b) })
	return rules
}

// withWeights tries 1, 2 and 0 for each view, with at least one 1: the other choices only scale these.
func withWeights(r analyzers.Rule) (rules []analyzers.Rule) {
	for code := range int(math.Pow(3, float64(len(r.Views)))) {
		r.Weights = map[string]float64{}
		for _, view := range r.Views {
			r.Weights[view] = [3]float64{1, 2, 0}[code%3]
			code /= 3
		}
		if slices.Contains(slices.Collect(maps.Values(r.Weights)), 1) {
			rules = append(rules, r)
		}
	}
	return rules
}

// CrossValidateThresholds compares gold with the labels that FitThresholds gives to examples that it did not see.
func CrossValidateThresholds(r analyzers.Rule, examples []Example, aim string, rng *rand.Rand) (table metrics.Confusion) {
	for seen, unseen := range Folds(examples, rng) {
		fitted := FitThresholds(r, seen, aim)
		Count(&table, unseen, func(e Example) analyzers.Label { return fitted.Label(r.Vote, e.ID, &e.Scores) })
	}
	return table
}
