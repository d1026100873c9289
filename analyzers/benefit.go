package analyzers

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/internal/figure"
)

// BenefitView asks what each modality adds to a right answer. It treats image and text as players in a game whose
// coalitions are the three detectors, and compares their Shapley values.
var BenefitView = View{
	Name: "benefit",
	Columns: []Column{
		{"gap_benefit", func(s *Scores) *float64 { return &s.GapBenefit }},
		{"phi_image", func(s *Scores) *float64 { return &s.PhiImage }},
		{"phi_text", func(s *Scores) *float64 { return &s.PhiText }},
		{"paper_phi_image", func(s *Scores) *float64 { return &s.PaperPhiImage }},
		{"paper_phi_text", func(s *Scores) *float64 { return &s.PaperPhiText }},
	},
	Scorer:   benefitScorer{},
	Average:  func(s, _ *Scores) { benefitScorer{}.Score(Sample{}, s) },
	Gap:      func(s *Scores) float64 { return s.GapBenefit },
	PaperGap: func(s *Scores, _ string) float64 { return s.PaperPhiImage - s.PaperPhiText },
	Shared:   func(s *Scores, chance float64) float64 { return margin(min(s.PImage, s.PText), chance) },
	Finding: func(s *Scores) string {
		return fmt.Sprintf("the picture adds %s to a right answer, and the caption %s", figure.Fixed(s.PhiImage, 2), figure.Fixed(s.PhiText, 2))
	},
}

// Even is chance for a calibrated detector. Each tells one class from all the others, and weighs both sides alike.
const Even = 0.5

type benefitScorer struct{}

func (benefitScorer) Score(_ Sample, out *Scores) {
	ScoreBenefit(out)
	ScoreEvenPaper(out)
}

// ScoreEvenPaper follows the paper's rule for detectors that are right when they give the class more than Even.
func ScoreEvenPaper(s *Scores) {
	scorePaper(s, Values{s.PImage, s.PText, s.PBoth}, func(p float64) bool { return p > Even+tie })
}

// margin says how far a probability has come from chance (0) toward certainty (1).
func margin(p, chance float64) float64 { return max(0, (p-chance)/(1-chance)) }

// ScoreBenefit follows the calibrated rule: a coalition is worth its margin over chance for each modality in it.
func ScoreBenefit(s *Scores) {
	worth := Values{margin(s.PImage, Even), margin(s.PText, Even), 2 * margin(s.PBoth, Even)}
	s.PhiImage, s.PhiText = shapley(worth)
	s.GapBenefit = s.PhiImage - s.PhiText
}

// scorePaper follows the paper's rule: a coalition is worth its number of modalities if it is right, and else nothing.
func scorePaper(s *Scores, answers Values, right func(float64) bool) {
	worth := func(answer, modalities float64) float64 {
		if right(answer) {
			return modalities
		}
		return 0
	}
	s.PaperPhiImage, s.PaperPhiText = shapley(Values{worth(answers.Image, 1), worth(answers.Text, 1), worth(answers.Both, 2)})
}

// shapley splits the pair's value between its two modalities.
func shapley(v Values) (image, text float64) {
	return (v.Image + v.Both - v.Text) / 2, (v.Text + v.Both - v.Image) / 2
}
