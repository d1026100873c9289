package analyzers

import (
	"cmp"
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
	// Chance is the probability that a detector which knows nothing gives a sample's class. 0 stands for Even. Only runs
	// of method 2 from predictions, which were not calibrated, have another.
	Chance float64 `json:"chance,omitempty"`
}

// Gap says how far a view leans toward the image (positive) or the text (negative), from -1 to 1.
// It is NaN for a view that is not known.
func (r Rule) Gap(name string, s *Scores) float64 {
	view, err := FindView(name)
	switch {
	case err != nil:
		return math.NaN()
	case r.Name == Paper:
		return view.PaperGap(s, r.Aggregation)
	}
	return view.Gap(s)
}

// MeanGap is the weighted mean of the views' gaps.
func (r Rule) MeanGap(s *Scores) float64 {
	var sum, total float64
	for _, view := range r.Views {
		sum += r.weight(view) * r.Gap(view, s)
		total += r.weight(view)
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
		image += r.weight(view) * (shared + max(0, gap))
		text += r.weight(view) * (shared + max(0, -gap))
		total += r.weight(view)
	}
	return image / total, text / total
}

// shared is the evidence that both modalities have, and that cancels in a view's gap.
func (r Rule) shared(name string, s *Scores) float64 {
	view, err := FindView(name)
	if err != nil {
		return math.NaN()
	}
	return view.Shared(s, cmp.Or(r.Chance, Even))
}

func (r Rule) weight(view string) float64 {
	if w, ok := r.Weights[view]; ok {
		return w
	}
	return 1
}

func threshold(gap, epsilon float64) Label {
	switch {
	case math.IsNaN(gap):
		return ""
	case gap > epsilon:
		return UI
	case gap < -epsilon:
		return UT
	}
	return MB
}

// Check returns an error if the rule, or any of some methods, names a view that is not known.
func (r Rule) Check(methods ...string) error {
	names := slices.DeleteFunc(slices.Clone(methods), func(method string) bool { return slices.Contains(Votes(), method) })
	_, err := SelectViews(append(names, r.Views...))
	return err
}

// Label is the verdict of one method, which is a view or a vote. The sample's id seeds the random vote.
// The label is empty where Check gives an error.
func (r Rule) Label(method, id string, s *Scores) Label {
	if method == Mean {
		return threshold(r.MeanGap(s), r.Epsilon)
	}
	if slices.Contains(Votes(), method) {
		return r.count(method, id, s)
	}
	return threshold(r.Gap(method, s), r.Threshold(method))
}

// Threshold is a view's own, or else Epsilon.
func (r Rule) Threshold(view string) float64 {
	if own, ok := r.Thresholds[view]; ok {
		return own
	}
	return r.Epsilon
}

// count lets each view vote.
func (r Rule) count(vote, id string, s *Scores) Label {
	cast := make([]Label, len(r.Views))
	for i, view := range r.Views {
		cast[i] = r.Label(view, id, s)
		if cast[i] == "" {
			return ""
		}
	}
	return r.elect(vote, id, cast)
}

// elect gives the label with most votes. A tie goes to the earliest view in it or, in the random vote, to chance.
func (r Rule) elect(vote, id string, cast []Label) Label {
	var tally [3]float64
	for i, view := range r.Views {
		weight := 1.0
		if vote == Weighted {
			weight = r.weight(view)
		}
		tally[cast[i].Index()] += weight
	}
	most := slices.Max(tally[:])
	tied := slices.DeleteFunc(slices.Clone(cast), func(l Label) bool { return math.Abs(tally[l.Index()]-most) > 1e-9*most })
	if vote == Random {
		return tied[seeded.Draw(r.Seed, "vote", id)%uint64(len(tied))]
	}
	return tied[0]
}

// Margin says how far a sample is from another label by the rule's vote: the least amount by which the views' gaps
// would have to move. For the mean vote that is the distance from the mean gap to the nearer threshold.
func (r Rule) Margin(id string, s *Scores) float64 {
	if r.Vote == Mean {
		return math.Abs(math.Abs(r.MeanGap(s)) - r.Epsilon)
	}
	own := r.Label(r.Vote, id, s)
	least := math.Inf(1)
	cast := make([]Label, len(r.Views))
	// try goes through every way in which the views could vote. moved is the longest move that it has taken so far.
	var try func(at int, moved float64)
	try = func(at int, moved float64) {
		if at == len(cast) {
			if r.elect(r.Vote, id, cast) != own {
				least = min(least, moved)
			}
			return
		}
		gap, epsilon := r.Gap(r.Views[at], s), r.Threshold(r.Views[at])
		distances := [3]float64{epsilon - gap, math.Abs(gap) - epsilon, gap + epsilon} // in the order of Labels
		for k, label := range Labels() {
			cast[at] = label
			try(at+1, max(moved, distances[k]))
		}
	}
	try(0, 0)
	return least
}
