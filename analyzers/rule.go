package analyzers

import (
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// The rules.
const (
	Calibrated = "calibrated"
	Paper      = "paper"
)

// The votes.
const (
	Mean     = "mean"
	Majority = "majority"
	Random   = "random"
	Weighted = "weighted"
)

// Votes lists the votes.
func Votes() []string { return []string{Mean, Majority, Random, Weighted} }

// DefaultEpsilon is the gap beyond which a sample is UI or UT, unless the user chooses another.
const DefaultEpsilon = 0.25

// Rule says how scores become labels.
type Rule struct {
	Name  string   `json:"rule"`
	Views []string `json:"views"` // in the order of Views
	Vote  string   `json:"vote"`
	// Epsilon is the threshold on the mean gap, and on the gap of each view that Thresholds does not name.
	Epsilon    float64            `json:"epsilon"`
	Thresholds map[string]float64 `json:"thresholds,omitempty"`
	// Weights counts in the mean and weighted votes. A view that it does not name has weight 1.
	Weights map[string]float64 `json:"weights,omitempty"`
	// Aggregation is how the paper rule pools the tokens' flow: sum, mean or max.
	Aggregation string `json:"flow_aggregation"`
	Seed        int64  `json:"vote_seed"` // of the random vote
}

// Gap says how far a view leans toward the image (positive) or the text (negative), from -1 to 1.
func (r Rule) Gap(view string, s *Scores) float64 {
	switch paper := r.Name == Paper; {
	case view == Benefit && paper:
		return s.PaperPhiImage - s.PaperPhiText
	case view == Benefit:
		return s.GapBenefit
	case view == Flow && paper:
		return r.paperFlow(s)
	case view == Flow:
		return s.GapFlow
	case paper:
		return paperCausal(s)
	}
	return s.GapCausal
}

func (r Rule) paperFlow(s *Scores) float64 {
	image, text := s.SumImage, s.SumText
	switch r.Aggregation {
	case "mean":
		image, text = s.MeanImage, s.MeanText
	case "max":
		image, text = s.MaxImage, s.MaxText
	}
	if image+text == 0 {
		return 0
	}
	return (image - text) / (image + text)
}

// paperCausal follows the path with the largest effect, if any is positive.
func paperCausal(s *Scores) float64 {
	image, cross, text := max(s.NDEContext, s.NDEEntity), max(s.TIEEntity, s.TIEWords), max(s.NDEWords, s.NDERest)
	switch {
	case image > 0 && image >= max(cross, text):
		return 1
	case text > 0 && text > cross:
		return -1
	}
	return 0
}

// MeanGap is the weighted mean of the views' gaps.
func (r Rule) MeanGap(s *Scores) float64 {
	var sum, total float64
	for _, view := range r.Views {
		sum, total = sum+r.weight(view)*r.Gap(view, s), total+r.weight(view)
	}
	return sum / total
}

// Evidence splits MeanGap into what speaks for the sample's class in its image and in its text. Each lies between
// 0 and 1, and the gap is their difference.
func (r Rule) Evidence(s *Scores) (image, text float64) {
	var total float64
	for _, view := range r.Views {
		gap := r.Gap(view, s)
		shared := min(r.shared(view, s), 1-math.Abs(gap))
		image, text = image+r.weight(view)*(shared+max(0, gap)), text+r.weight(view)*(shared+max(0, -gap))
		total += r.weight(view)
	}
	return image / total, text / total
}

// shared is the evidence that both modalities have, and that cancels in a view's gap.
func (r Rule) shared(view string, s *Scores) float64 {
	damped := func(image, text, cross float64) float64 {
		image, text = max(0, image), max(0, text)
		return min(image, text) / (image + text + max(0, cross) + damping)
	}
	switch view {
	case Benefit:
		return max(0, 2*min(s.PImage, s.PText)-1)
	case Flow:
		return damped(s.FlowImage, s.FlowText, s.FlowMatch)
	}
	return damped(s.CausalImage, s.CausalText, s.CausalCross)
}

func (r Rule) weight(view string) float64 {
	if w, ok := r.Weights[view]; ok {
		return w
	}
	return 1
}

func threshold(gap, epsilon float64) Label {
	switch {
	case gap > epsilon:
		return UI
	case gap < -epsilon:
		return UT
	}
	return MB
}

// Label is the verdict of one view or vote. The sample's id seeds the random vote.
func (r Rule) Label(method, id string, s *Scores) Label {
	if method == Mean {
		return threshold(r.MeanGap(s), r.Epsilon)
	}
	if slices.Contains(Votes(), method) {
		return r.count(method, id, s)
	}
	epsilon, ok := r.Thresholds[method]
	if !ok {
		epsilon = r.Epsilon
	}
	return threshold(r.Gap(method, s), epsilon)
}

// count gives the label with most votes. A tie goes to the earliest view in it or, in the random vote, to chance.
func (r Rule) count(vote, id string, s *Scores) Label {
	var tally [3]float64
	cast := make([]Label, len(r.Views))
	for i, view := range r.Views {
		weight := 1.0
		if vote == Weighted {
			weight = r.weight(view)
		}
		cast[i] = r.Label(view, id, s)
		tally[cast[i].Index()] += weight
	}
	most := slices.Max(tally[:])
	tied := slices.DeleteFunc(cast, func(l Label) bool { return math.Abs(tally[l.Index()]-most) > 1e-9*most })
	if vote == Random {
		return tied[seeded.Draw(r.Seed, "vote", id)%uint64(len(tied))]
	}
	return tied[0]
}
