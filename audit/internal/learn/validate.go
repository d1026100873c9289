package learn

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// Folds deals the examples' groups into five folds. For each it gives the examples outside it, and those in it.
func Folds(examples []Example, rng *rand.Rand) iter.Seq2[[]Example, []Example] {
	strata := make([]int, len(examples))
	for i, e := range examples {
		strata[i] = e.Gold.Index()
	}
	folds := detect.SplitFolds(Groups(examples), strata, rng)
	return func(yield func(seen, unseen []Example) bool) {
		for fold := range detect.Folds {
			within := map[bool][]Example{}
			for i, e := range examples {
				within[folds[i] == fold] = append(within[folds[i] == fold], e)
			}
			// A very few groups can all fall into one fold, which leaves nothing to learn from.
			if len(within[false]) > 0 && !yield(within[false], within[true]) {
				return
			}
		}
	}
}

// Count adds the labels that a rule gives some examples to a table. A repeat keeps its label under every rule.
func Count(table *metrics.Confusion, examples []Example, label func(Example) analyzers.Label) {
	for _, e := range examples {
		if e.Kind == analyzers.Repeat {
			table.Add(e.Gold, e.Bias)
		} else {
			table.Add(e.Gold, label(e))
		}
	}
}

func quality(table metrics.Confusion) run.Quality {
	kappa, _ := table.Kappa() // where it is undefined, nothing has been gained on chance
	return run.Quality{Accuracy: table.Accuracy(), MacroF1: table.MacroF1(), Kappa: kappa}
}

// Validate sets a fitted rule's cross-validated labels beside those of the rule before it and of always-MB, and warns
// where it is no better.
func Validate(crossed metrics.Confusion, before analyzers.Rule, examples []Example) (v run.Validation, warnings []string) {
	var alwaysMB metrics.Confusion
	for _, e := range examples {
		alwaysMB.Add(e.Gold, analyzers.MB)
	}
	v = run.Validation{CrossValidated: quality(crossed), Before: quality(Tally(before, before.Vote, examples)), AlwaysMB: quality(alwaysMB)}

	compare := func(name string, rival run.Quality) {
		if behind := shortfalls(v.CrossValidated, rival); behind != nil {
			warnings = append(warnings, fmt.Sprintf("cross-validated, the new rule does not beat %s in %s; check the gold, or label more samples", name, strings.Join(behind, " or ")))
		}
	}
	compare("always-MB", v.AlwaysMB)
	compare("the rule before", v.Before)
	// By luck alone, kappa strays about this far from 0.
	if luck := 2 / math.Sqrt(float64(len(examples))); v.CrossValidated.Kappa < luck {
		warnings = append(warnings, fmt.Sprintf("the new rule's cross-validated kappa is %s, and on %d samples luck can give %s; it may have learned nothing",
			figure.Fixed(v.CrossValidated.Kappa, 2), len(examples), figure.Fixed(luck, 2)))
	}
	return v, warnings
}

func shortfalls(own, rival run.Quality) (behind []string) {
	note := func(name string, own, rival float64, decimals int) {
		if figure.Clean(own-rival) <= 0 {
			behind = append(behind, fmt.Sprintf("%s (%s against %s)", name, figure.Fixed(own, decimals), figure.Fixed(rival, decimals)))
		}
	}
	note("accuracy", own.Accuracy, rival.Accuracy, 1)
	note("macro-F1", own.MacroF1, rival.MacroF1, 1)
	note("kappa", own.Kappa, rival.Kappa, 2)
	return behind
}
