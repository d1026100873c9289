package annotate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// choose picks the page's samples, in a random order.
func choose(r *run.Run, o Options) (chosen []int, warnings []string, err error) {
	// With the same seed, the first of these are the subset that analyze --sample labels.
	order := seeded.Order(o.Seed, "sample", len(r.Samples), func(i int) string { return r.Samples[i].ID })
	if !o.Uncertain {
		if o.N > len(order) {
			warnings = append(warnings, fmt.Sprintf("the run has only %d samples, and the page shows them all", len(order)))
		}
		return order[:min(o.N, len(order))], warnings, nil
	}

	doubtful := leastSure(r, order, o.N)
	if len(doubtful) == 0 {
		return nil, nil, fmt.Errorf("%s has no sample left that could teach its rule anything; leave --uncertain out", r.Dir)
	}
	if len(doubtful) < o.N {
		warnings = append(warnings, fmt.Sprintf("only %d samples could teach the rule something new, and the page shows them all", len(doubtful)))
	}
	warnings = append(warnings, "these samples are not a random draw: add their labels to the gold of relabel --learn, and measure accuracy on a random draw")
	return slices.DeleteFunc(order, func(i int) bool { return !doubtful[i] }), warnings, nil
}

// leastSure takes the n samples with the smallest margins. A label teaches nothing if the rule has already seen the
// sample or a copy of it, or if the sample is a repeat, which no rule decides.
func leastSure(r *run.Run, order []int, n int) map[int]bool {
	tunedOn := map[string]bool{}
	for _, id := range r.Info.TunedIDs() {
		tunedOn[id] = true
	}
	known := map[int]bool{} // groups
	for i := range r.Samples {
		if s := &r.Samples[i]; s.Taught || tunedOn[s.ID] {
			known[s.Group] = true
		}
	}

	byMargin := slices.Clone(order)
	slices.SortStableFunc(byMargin, func(a, b int) int { return cmp.Compare(r.Samples[a].Margin, r.Samples[b].Margin) })
	taken := map[int]bool{}
	for _, i := range byMargin {
		s := &r.Samples[i]
		if len(taken) < n && !known[s.Group] && s.Kind != analyzers.Repeat {
			known[s.Group] = true
			taken[i] = true
		}
	}
	return taken
}
