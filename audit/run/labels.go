package run

import (
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
)

// LearnedVote is the Settings.Vote of a run whose labels come from a rule that was learned from gold.
const LearnedVote = "learned"

// Label is a sample's label by one view or vote under the run's rule, or by "bias", its own. A repeat has the same
// label by all. The label is empty for any other method, and for a view that the run has no scores for.
func (r *Run) Label(sample *Sample, method string) analyzers.Label {
	switch {
	case method == "bias", method == LearnedVote && r.Info.Learned != nil:
		return sample.Bias
	case !r.labelsBy(method):
		return ""
	case sample.Kind == analyzers.Repeat:
		return sample.Bias
	}
	return r.Info.Settings.Label(method, sample.ID, &sample.Scores)
}

func (r *Run) labelsBy(method string) bool {
	if slices.Contains(r.Info.Settings.Views, method) || slices.Contains(analyzers.Votes(), method) {
		return true
	}
	view, err := analyzers.FindView(method)
	return err == nil && slices.Contains(r.Info.Scores, view.Columns[0].Name)
}

// Measure sets a sample's Gap and Margin by the run's rule. Those of a run that is opened or returned are set.
func (r *Run) Measure(s *Sample) {
	rule := r.Info.Settings.Rule
	switch {
	case s.Probabilities != nil:
		p := *s.Probabilities
		s.Gap = p[analyzers.UI.Index()] - p[analyzers.UT.Index()]
		slices.Sort(p[:])
		s.Margin = p[2] - p[1]
	case s.Kind == analyzers.Repeat: // its label owes nothing to its scores, so it lies at an end of the scale, or at 0
		s.Gap = [3]float64{1, 0, -1}[s.Bias.Index()]
		s.Margin = [3]float64{1 - rule.Epsilon, rule.Epsilon, 1 - rule.Epsilon}[s.Bias.Index()]
	default:
		s.Gap = rule.MeanGap(&s.Scores)
		s.Margin = rule.Margin(s.ID, &s.Scores)
	}
}

// SolvedBy says which detectors give the sample's class a probability of 0.7 or more: of the two that see one modality,
// "image", "text" or "either"; else "both", if the joint one does; else "none".
func (s *Sample) SolvedBy() string { return SolvedAt(&s.Scores, analyzers.Confident) }

// SolvedAt is SolvedBy for any probability.
func SolvedAt(s *analyzers.Scores, p float64) string {
	image, text := s.PImage >= p, s.PText >= p
	switch {
	case image && text:
		return "either"
	case image:
		return "image"
	case text:
		return "text"
	case s.PBoth >= p:
		return "both"
	}
	return "none"
}
