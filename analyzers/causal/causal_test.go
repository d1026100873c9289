package causal

import (
	"testing"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// Only one signal at a time carries the class, so every effect off its path must be exactly 0.
func TestEffectsFollowThePathThatCarriesTheClass(t *testing.T) {
	for name, c := range map[string]struct {
		signal  func(*detector.Signals) *float64
		effects [6]bool // NDE(C), NDE(E), TIE(E), TIE(W), NDE(W), NDE(R)
		label   analyzers.Label
	}{
		"context": {func(s *detector.Signals) *float64 { return &s.Probe[detector.ImageRest] }, [6]bool{0: true}, analyzers.UI},
		"entity":  {func(s *detector.Signals) *float64 { return &s.Probe[detector.ImageCore] }, [6]bool{1: true, 2: true}, analyzers.UI},
		"match":   {func(s *detector.Signals) *float64 { return &s.CoreMatch }, [6]bool{2: true, 3: true}, analyzers.MB},
		"words":   {func(s *detector.Signals) *float64 { return &s.Probe[detector.TextCore] }, [6]bool{3: true, 4: true}, analyzers.UT},
		"rest":    {func(s *detector.Signals) *float64 { return &s.Probe[detector.TextRest] }, [6]bool{5: true}, analyzers.UT},
	} {
		rng, task, signals := seeded.Rand(0, name), detector.Task{}, make([]detector.Signals, 200)
		for i := range signals {
			task.Sign = append(task.Sign, float64(i%2*2-1))
			task.Group = append(task.Group, i)
			for part := range signals[i].Probe {
				signals[i].Probe[part] = rng.NormFloat64()
			}
			*c.signal(&signals[i]) = task.Sign[i] + 0.2*rng.NormFloat64()
		}
		model := Fit(task, signals)
		for i := range signals {
			var s analyzers.Scores
			model.Score(signals[i], task.Sign[i], &s)
			for k, effect := range []float64{s.NDEContext, s.NDEEntity, s.TIEEntity, s.TIEWords, s.NDEWords, s.NDERest} {
				if c.effects[k] && effect < 0.5 || !c.effects[k] && effect != 0 {
					t.Fatalf("%s: row %d has %v for effect %d", name, i, effect, k)
				}
			}
			if got := (analyzers.Rule{Epsilon: 0.25}).Label(analyzers.Causal, "", &s); got != c.label {
				t.Fatalf("%s: row %d is %s", name, i, got)
			}
		}
	}
}
