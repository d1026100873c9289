package analyzers

import (
	"math"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// Moving each gap by a little less than the margin, in any directions, keeps the label. A little more can change it.
func TestTheMarginIsTheLeastMoveThatChangesTheLabel(t *testing.T) {
	rng := seeded.Rand(0, "")
	for range 400 {
		rule := Rule{Views: Views(), Vote: Votes()[rng.IntN(4)], Epsilon: 0.25, Thresholds: map[string]float64{Flow: 0.4}, Weights: map[string]float64{Causal: 2.5}}
		s := Scores{GapBenefit: 2*rng.Float64() - 1, GapFlow: 2*rng.Float64() - 1, GapCausal: 2*rng.Float64() - 1}
		changes := func(reach float64) bool {
			// A gap may have to stop on its way, at the point nearest to 0.
			moves := func(gap float64) []float64 {
				return []float64{gap - reach, gap + reach, math.Copysign(max(0, math.Abs(gap)-reach), gap)}
			}
			for _, benefit := range moves(s.GapBenefit) {
				for _, flow := range moves(s.GapFlow) {
					for _, causal := range moves(s.GapCausal) {
						if rule.Label(rule.Vote, "id", &Scores{GapBenefit: benefit, GapFlow: flow, GapCausal: causal}) != rule.Label(rule.Vote, "id", &s) {
							return true
						}
					}
				}
			}
			return false
		}
		if margin := rule.Margin("id", &s); margin < 0 || changes(margin-1e-9) || !changes(margin+1e-9) {
			t.Fatalf("by the %s vote, the gaps %v, %v and %v have the margin %v", rule.Vote, s.GapBenefit, s.GapFlow, s.GapCausal, margin)
		}
	}
}
