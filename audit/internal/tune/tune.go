// Package tune picks a rule's thresholds and weights on gold labels.
package tune

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// Example is a sample with its gold label.
type Example struct {
	*run.Sample
	Gold analyzers.Label
}

func hits(r analyzers.Rule, method string, examples []Example) (n int) {
	for _, e := range examples {
		label := e.Bias
		if e.Kind != analyzers.Repeat {
			label = r.Label(method, e.ID, &e.Scores)
		}
		if label == e.Gold {
			n++
		}
	}
	return n
}

// Accuracy is the percentage of examples that the rule's vote labels as gold does.
func Accuracy(r analyzers.Rule, examples []Example) float64 {
	return figure.Percent(hits(r, r.Vote, examples), len(examples))
}

// Fit gives each view the threshold at which it is most accurate by itself, and then the vote its best weights and,
// for the mean, its best threshold. Of equally good choices it takes the nearest to the defaults, and it never
// looks at the values that r had, which may have been tuned on the same examples.
func Fit(r analyzers.Rule, examples []Example) analyzers.Rule {
	r.Thresholds, r.Weights = nil, nil
	own := map[string]float64{}
	for _, view := range r.Views {
		own[view] = best(view, examples, withEpsilons(r)).Epsilon
	}
	r.Thresholds, r.Epsilon = own, analyzers.DefaultEpsilon
	switch r.Vote {
	case analyzers.Mean:
		var candidates []analyzers.Rule
		for _, weighted := range withWeights(r) {
			candidates = append(candidates, withEpsilons(weighted)...)
		}
		return best(r.Vote, examples, candidates)
	case analyzers.Weighted:
		return best(r.Vote, examples, withWeights(r))
	}
	return r
}

func best(method string, examples []Example, candidates []analyzers.Rule) (chosen analyzers.Rule) {
	most := -1
	for _, r := range candidates {
		if n := hits(r, method, examples); n > most {
			chosen, most = r, n
		}
	}
	return chosen
}

// withEpsilons tries 0 to 0.8 in steps of 0.05.
func withEpsilons(r analyzers.Rule) (rules []analyzers.Rule) {
	for step := range 17 {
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

// CrossValidate is the accuracy of Fit on examples that it did not see, over five grouped folds.
func CrossValidate(r analyzers.Rule, examples []Example, rng *rand.Rand) float64 {
	groups, strata := make([]int, len(examples)), make([]int, len(examples))
	for i, e := range examples {
		groups[i], strata[i] = e.Group, e.Gold.Index()
	}
	folds := detect.Split(groups, strata, rng)
	right := 0
	for fold := range detect.Folds {
		parts := map[bool][]Example{}
		for i, e := range examples {
			parts[folds[i] == fold] = append(parts[folds[i] == fold], e)
		}
		right += hits(Fit(r, parts[false]), r.Vote, parts[true])
	}
	return figure.Percent(right, len(examples))
}
