package explain

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func hundredths(v float64) string { return figure.Fixed(v, 2) }

// signed writes a gap so that it does not read as the threshold.
func signed(gap, epsilon float64) string {
	if gap > 0 {
		return "+" + figure.Beside(gap, epsilon)
	}
	return figure.Beside(gap, epsilon)
}

// narrow is the margin under which a label is not called firm, whatever the refits say.
const narrow = 0.05

// verdict says what the label is, and how near it is to another.
func verdict(r *run.Run, s *subject) []string {
	rule := r.Info.Settings.Rule
	if s.Kind == analyzers.Repeat {
		return []string{fmt.Sprintf("It is %s because %s. The scores play no part in that.", s.Bias, r.Why(s.Sample))}
	}
	if p := s.Probabilities; p != nil {
		said := []string{fmt.Sprintf("It is %s by a rule that was learned from %d %s labels, which gives UI %s, MB %s and UT %s: a margin of %s. "+
			"That rule weighs the scores below, and what picture and caption are about.",
			s.Bias, r.Info.Learned.Samples, r.Info.GoldKind(), hundredths(p[0]), hundredths(p[1]), hundredths(p[2]), hundredths(s.Margin))}
		if s.Taught {
			said = append(said, "Its own gold label was among those.")
		}
		return said
	}

	meaning := fmt.Sprintf("It is %s: %s.", s.Bias, r.Why(s.Sample))
	if s.Bias == analyzers.MB {
		meaning = fmt.Sprintf("It is MB, of the kind %s: %s.", s.Kind, r.Why(s.Sample))
	}
	if rule.Vote != analyzers.Mean {
		return []string{meaning, fmt.Sprintf("That is the %s vote of the views. Their gaps run from -1 (text) to +1 (image), and would have to move by %s to change it.", rule.Vote, figure.Beside(s.Margin, 0))}
	}
	return []string{meaning, fmt.Sprintf("Its gap, the mean over the views from -1 (text) to +1 (image), is %s. UI begins at +%v and UT at -%[2]v, so it is %s from another label.",
		signed(s.Gap, rule.Epsilon), rule.Epsilon, figure.Beside(s.Margin, 0))}
}

func firmness(r *run.Run, s *subject) []string {
	switch {
	case s.Kind == analyzers.Repeat:
		return nil
	case s.Stability == nil:
		return []string{"The run has no refits, so the label's stability is not known."}
	}
	outcome := "so the label is firm"
	if *s.Stability < run.Firm {
		outcome = "so do not rely on this label"
	} else if s.Margin < narrow {
		outcome = "but it is too near to another to rely on"
	}
	refits := r.Summary.Stability.Refits
	return []string{fmt.Sprintf("%.0f of %d refits on resampled groups give it the same label, %s.", *s.Stability*float64(refits), refits, outcome)}
}

// findings goes through the detectors, and then the views.
func findings(r *run.Run, s *subject) []string {
	scores := &s.Scores
	said := []string{fmt.Sprintf("The detectors give its class, %s, a probability of %s from the picture alone, %s from the caption alone, and %s from both. From 0.7, they solve it.",
		safe.Short(s.Class), run.ShownP(scores.PImage), run.ShownP(scores.PText), run.ShownP(scores.PBoth))}
	rule := r.Info.Settings.Rule
	chosen, _ := analyzers.SelectViews(rule.Views) // the run would not have opened with others
	for _, view := range chosen {
		sentence := fmt.Sprintf("The %s view says %s, with a gap of %s", view.Name, rule.Label(view.Name, s.ID, scores), signed(rule.Gap(view.Name, scores), rule.Threshold(view.Name)))
		if view.Finding != nil && rule.Name != analyzers.Paper {
			sentence += ": " + view.Finding(scores)
		}
		said = append(said, sentence+".")
	}
	return said
}
