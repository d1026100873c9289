package analyzers

import "math"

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
		gap, epsilon := r.Gap(r.Views[at], s), r.epsilon(r.Views[at])
		distances := [3]float64{epsilon - gap, math.Abs(gap) - epsilon, gap + epsilon} // in the order of Labels
		for k, label := range Labels() {
			cast[at] = label
			try(at+1, max(moved, distances[k]))
		}
	}
	try(0, 0)
	return least
}
