package benefit

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
)

func TestShapleyValues(t *testing.T) {
	for p, want := range map[Values][]float64{ // φ of image and text, calibrated and then by the paper
		{1, 0.5, 1}:     {1.5, 0.5, 1.5, 0.5},
		{0.2, 0.9, 0.9}: {0.4, 1.2, 0.5, 1.5},
		{0.5, 0.5, 1}:   {1, 1, 1, 1},
		{0.6, 0.9, 0.3}: {-0.3, 0.3, 0, 0},
		{0.1, 0.5, 0.4}: {0, 0, 0, 0},
	} {
		var s analyzers.Scores
		Score(p, &s)
		ScorePaper(&s)
		if got := []float64{s.PhiImage, s.PhiText, s.PaperPhiImage, s.PaperPhiText, s.GapBenefit}; !floats.EqualApprox(got, append(want, want[0]-want[1]), 1e-12) {
			t.Errorf("%v: got %v, want %v", p, got, want)
		}
	}
}

func TestADetectorThatKnowsNothingIsRightByChance(t *testing.T) {
	var s analyzers.Scores
	ScoreCorrect([]Values{{0.5, 0.6, 0.1}, {0.5, 0.4, 0.4}, {0.5, 0.2, 0.3}}, 1, &s)
	if s.CorrectImage != 1.0/3 || s.CorrectText != 0 || s.CorrectBoth != 1 {
		t.Errorf("credits %v, %v and %v", s.CorrectImage, s.CorrectText, s.CorrectBoth)
	}
}
