package analyzers

import (
	"fmt"
	"math"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestViewsAndVotes(t *testing.T) {
	calibrated := Rule{Name: Calibrated, Views: Views(), Epsilon: 0.25}
	weighted, strict, two, paper := calibrated, calibrated, calibrated, calibrated
	weighted.Weights, strict.Thresholds, two.Views, paper.Name = map[string]float64{Causal: 3}, map[string]float64{Flow: 0.6}, Views()[1:], Paper
	byMean, byMax := paper, paper
	byMean.Aggregation, byMax.Aggregation = "mean", "max"
	flows := Scores{SumImage: 6, SumText: 3, MeanImage: 0.03, MeanText: 0.3, MaxImage: 1, MaxText: 1.2}
	gaps := func(benefit, flow, causal float64) Scores {
		return Scores{GapBenefit: benefit, GapFlow: flow, GapCausal: causal}
	}

	for i, c := range []struct {
		rule   Rule
		method string
		scores Scores
		want   Label
	}{
		{calibrated, Benefit, gaps(0.25, 0, 0), MB}, {calibrated, Benefit, gaps(0.26, 0, 0), UI}, {calibrated, Causal, gaps(0, 0, -0.26), UT},
		{calibrated, Mean, gaps(0.9, 0, 0), UI}, {calibrated, Majority, gaps(0.9, 0, 0), MB},
		{calibrated, Majority, gaps(-0.5, 0.5, 0), UT}, {two, Majority, gaps(-0.5, 0.5, 0), UI},
		{calibrated, Weighted, gaps(0.5, 0.5, -0.9), UI}, {weighted, Weighted, gaps(0.5, 0.5, -0.9), UT},
		{weighted, Mean, gaps(0.5, 0.5, -0.9), UT}, {weighted, Majority, gaps(0.5, 0.5, -0.9), UI},
		{strict, Flow, gaps(0.5, 0.5, 0), MB}, {strict, Benefit, gaps(0.5, 0.5, 0), UI},
		{paper, Benefit, Scores{PaperPhiImage: 0.5, PaperPhiText: 1.5, GapBenefit: 1}, UT},
		{paper, Flow, flows, UI}, {byMean, Flow, flows, UT}, {byMax, Flow, flows, MB}, {paper, Flow, Scores{}, MB},
		{paper, Causal, Scores{NDEContext: 0.3, TIEWords: 0.2}, UI}, {paper, Causal, Scores{NDEEntity: 0.3, TIEEntity: 0.4}, MB},
		{paper, Causal, Scores{NDERest: 0.1}, UT}, {paper, Causal, Scores{NDEEntity: -0.1, TIEEntity: -1, TIEWords: -1, NDEWords: -1, NDERest: -1}, MB},
	} {
		if got := c.rule.Label(c.method, "id", &c.scores); got != c.want {
			t.Errorf("case %d, %s: got %s, want %s", i, c.method, got, c.want)
		}
	}
}

func TestRandomVoteBreaksOnlyTies(t *testing.T) {
	rule, drawn, changed := Rule{Views: Views(), Epsilon: 0.25}, map[Label]int{}, 0
	other := rule
	other.Seed = 1
	tie := &Scores{GapBenefit: 1, GapFlow: -1}
	for i := range 900 {
		id := fmt.Sprint(i)
		drawn[rule.Label(Random, id, tie)]++
		if rule.Label(Random, id, tie) != other.Label(Random, id, tie) {
			changed++
		}
		if got := rule.Label(Random, id, &Scores{GapBenefit: 1, GapFlow: -1, GapCausal: -1}); got != UT {
			t.Fatalf("two votes for UT give %s", got)
		}
	}
	if min(drawn[UI], drawn[MB], drawn[UT]) < 250 || changed < 500 {
		t.Errorf("ties went %v, and another seed changed %d", drawn, changed)
	}
}

func TestKindsGapsAndEvidence(t *testing.T) {
	for want, s := range map[Kind]Scores{Either: {PText: 0.7}, NeedsBoth: {PImage: 0.69, PBoth: 0.7}, Unsolved: {PImage: 0.6, PBoth: 0.69}} {
		if got := s.Kind(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if a, b := DampedGap(4, 1, 1), DampedGap(-3, 2, -1); a != 3.0/8 || b != -0.5 {
		t.Errorf("damped gaps %v and %v", a, b)
	}
	s := Scores{PImage: 0.9, PText: 0.7, GapBenefit: 0.4, FlowImage: 4, FlowText: 1, FlowMatch: 1, GapFlow: 3.0 / 8}
	if image, text := (Rule{Views: Views()[:2]}).Evidence(&s); math.Abs(image-(0.8+0.5)/2)+math.Abs(text-(0.4+0.125)/2) > 1e-12 {
		t.Errorf("evidence %v and %v", image, text)
	}
}

func TestAnUnknownViewIsNeverTheCausalOne(t *testing.T) {
	s := &Scores{GapCausal: 1}
	sound, misspelt := Rule{Views: Views(), Epsilon: 0.25}, Rule{Views: []string{"casual"}, Epsilon: 0.25}
	kit.OK(t, sound.Check(Causal, Mean))
	kit.WantError(t, sound.Check("bias"), `the view "bias" is not known`, "benefit, flow, causal")
	kit.WantError(t, misspelt.Check(), `"casual"`)
	for _, label := range []Label{sound.Label("bias", "", s), misspelt.Label(Mean, "", s), misspelt.Label(Majority, "", s)} {
		if label != "" {
			t.Errorf("an unknown view gives %s", label)
		}
	}
}

func TestEvidenceStartsFromChance(t *testing.T) {
	rule := Rule{Views: []string{Benefit}, Chance: 0.2}
	if image, text := rule.Evidence(&Scores{PImage: 0.4, PText: 0.4}); math.Abs(image-0.25) > 1e-12 || image != text {
		t.Errorf("evidence %v and %v", image, text)
	}
}
