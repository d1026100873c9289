package run

import (
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
)

// Sweep gives the shares that the run's vote would have at other thresholds: 0.05 to 0.6, and its own. Each is the
// threshold of the vote and of every view, as with --epsilon. A learned rule has no threshold, and no sweep.
func Sweep(r *Run) (sweep []AtEpsilon) {
	if r.Info.Learned != nil {
		return nil
	}
	epsilons := []float64{r.Info.Settings.Epsilon}
	for step := range 12 {
		epsilons = append(epsilons, float64(step+1)/20)
	}
	slices.Sort(epsilons)

	all, other := pointers(r), *r
	other.Info.Settings.Thresholds = nil
	for _, epsilon := range slices.Compact(epsilons) {
		other.Info.Settings.Epsilon = epsilon
		label := func(s *Sample) analyzers.Label { return other.Label(s, other.Info.Settings.Vote) }
		sweep = append(sweep, AtEpsilon{Epsilon: epsilon, Shares: shares(all, label)})
	}
	return sweep
}
