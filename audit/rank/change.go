package rank

import (
	"context"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// Change says whether the ranking on the matched rows differs from that on all by more than their smaller number explains.
// One control can be lucky, so many more are drawn.
type Change struct {
	Controls int `json:"controls"`
	// P is the share of those whose τ is as low as the matched rows', counting the matched rows as one more.
	P        float64 `json:"p"`
	Changed  bool    `json:"changed"`
	Sentence string  `json:"sentence"`
}

const (
	controls    = 199
	significant = 0.05
)

func (result *Result) judgeChange(ctx context.Context, r *run.Run, models []*model, shared, matched []float64, seed int64) (*Change, error) {
	if result.Tau[Matched] == nil || result.Tau[Control] == nil {
		return nil, nil
	}
	tau, shown, onAll := *result.Tau[Matched], *result.Tau[Control], result.onAll()
	candidates, quota := map[string][]int{}, map[string]int{}
	for _, i := range seeded.Order(seed, "controls", len(shared), func(i int) string { return r.Samples[i].ID }) {
		class := r.Samples[i].Class
		if shared[i] > 0 {
			candidates[class] = append(candidates[class], i)
		}
		if matched[i] > 0 {
			quota[class]++
		}
	}

	taus := make([]float64, controls)
	err := parallel.For(ctx, controls, func(k int) error {
		rng, drawn := seeded.Rand(seed, fmt.Sprint("control ", k)), make([]float64, len(shared))
		for _, class := range r.Info.Classes {
			for _, at := range rng.Perm(len(candidates[class]))[:quota[class]] {
				drawn[candidates[class][at]] = 1
			}
		}
		taus[k], _ = metrics.Tau(onAll, newSubset(Control, r, drawn).accuracies(models)) // 0 if it keeps no order at all
		return nil
	})
	asLow := len(slices.DeleteFunc(taus, func(other float64) bool { return other > tau }))
	c := &Change{Controls: controls, P: float64(asLow+1) / (controls + 1)}
	c.Changed = c.P <= significant && tau < shown

	finding := "The ranking changes no more without the shortcuts than a random control explains"
	if c.Changed {
		finding = "Without the shortcuts, the ranking changes by more than on the control"
	}
	c.Sentence = fmt.Sprintf("%s: Kendall's tau is %s on the matched rows and %s on the control, and %d of %d further controls fall as low as the matched rows.",
		finding, figure.Fixed(tau, 2), figure.Fixed(shown, 2), asLow, controls)
	return c, err
}
