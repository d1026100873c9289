package run

// This file has the sentences that the terminal, the report and explain share, so that all say one thing.

import (
	"cmp"
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// Headline gives a run's finding.
func (r *Run) Headline() string {
	if len(r.Samples) == 1 {
		return [3]string{
			"This sample gives its class away through the image.",
			"This sample leans on neither the image nor the text.",
			"This sample gives its class away through the text.",
		}[r.Samples[0].Bias.Index()]
	}
	rough := func(share float64) string { return figure.Rough(100 * share) }
	s := r.Solvable()
	ends := s.Whole().Quoted()
	finding := fmt.Sprintf("One modality alone solves %s%% of these %d samples (95%% interval: %s to %s%%)", rough(s.Share), len(r.Samples), rough(ends[0]), rough(ends[1]))
	if s.Count == 0 {
		return finding + "."
	}
	if s.Chance != nil {
		finding += fmt.Sprintf(", where chance would give %s%%", rough(*s.Chance))
	}
	return finding + fmt.Sprintf(". The image and not the text solves %s%%, the text and not the image %s%%, and either one %s%%.",
		rough(s.Division[0].Share.Share), rough(s.Division[1].Share.Share), rough(s.Division[2].Share.Share))
}

// Why says in a clause what a sample's label rests on.
func (r *Run) Why(s *Sample) string {
	switch {
	case s.Kind == analyzers.Repeat:
		what := [3]string{"its picture is", "its picture and its caption are each", "its caption is"}[s.Bias.Index()]
		return what + " repeated in many rows, the same or much alike, and nearly always with one class"
	case s.Probabilities != nil:
		return "the learned rule finds that label the likeliest"
	case s.Bias == analyzers.UI:
		return leaning("picture", "caption", s.Scores.PImage, s.Scores.PText)
	case s.Bias == analyzers.UT:
		return leaning("caption", "picture", s.Scores.PText, s.Scores.PImage)
	}
	return cmp.Or(map[string]string{
		"image":  "the views find neither modality far ahead, though the picture alone solves it",
		"text":   "the views find neither modality far ahead, though the caption alone solves it",
		"either": "picture and caption each solve it alone, and the views find neither far ahead",
		"both":   "only picture and caption together solve it",
	}[s.SolvedBy()], "no detector solves it, and the views find neither modality far ahead")
}

// leaning owns up where the two detectors alone would suggest something else than the views do.
func leaning(ahead, behind string, pAhead, pBehind float64) string {
	why := fmt.Sprintf("the views find more evidence in its %s than in its %s", ahead, behind)
	switch {
	case pBehind > pAhead:
		return why + fmt.Sprintf(", though a detector is surer from the %s alone", behind)
	case pAhead < analyzers.Confident:
		return why + fmt.Sprintf(", though the %s alone does not solve it", ahead)
	}
	return why
}

// ShownP writes a detector's probability so that a reader can tell whether it solves the sample.
func ShownP(p float64) string { return figure.Beside(p, analyzers.Confident) }
