package run

import (
	"cmp"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// solvers lists the values of Sample.SolvedBy, with what people are shown for each. The first three are solvable from one modality.
var solvers = []struct{ value, name string }{
	{"image", "image alone"}, {"text", "text alone"}, {"either", "either alone"}, {"both", "only together"}, {"none", "unsolved"},
}

// Name is what tables call the part.
func (p Part) Name() string { return solvers[partOf(p.SolvedBy)].name }

func partOf(solvedBy string) int {
	return slices.IndexFunc(solvers, func(s struct{ value, name string }) bool { return s.value == solvedBy })
}

// Quoted is the interval that belongs in a paper: that with the fitting, where there is one.
func (s Share) Quoted() metrics.Interval { return *cmp.Or(s.Refitted, &s.Interval) }

// Whole is all that one modality solves, as a Share.
func (s *Solvable) Whole() Share { return Share{s.Count, s.Share, s.Interval, s.Refitted} }

// Solvable is the summary's, or is worked out if an earlier release stored less.
func (r *Run) Solvable() *Solvable {
	if s := r.Summary.Solvable; s != nil && s.Division != nil {
		return s
	}
	return SolvableOf(r)
}

// SolvableOf divides a run's samples by the detectors that solve them.
func SolvableOf(r *Run) *Solvable {
	all := pointers(r)
	whole := shareOf(all, solvedAlone)
	solvable := &Solvable{Count: whole.Count, Share: whole.Share, Interval: whole.Interval, SolvedBy: map[string]int{}, Chance: byChance(r)}
	for _, solver := range solvers {
		part := Part{solver.value, shareOf(all, func(s *Sample) bool { return s.SolvedBy() == solver.value }), map[analyzers.Label]int{}}
		for _, label := range analyzers.Labels() {
			part.Labels[label] = 0
		}
		solvable.SolvedBy[solver.value] = part.Count
		solvable.Division = append(solvable.Division, part)
	}
	for _, s := range all {
		solvable.Division[partOf(s.SolvedBy())].Labels[s.Bias]++
	}
	return solvable
}

func shareOf(samples []*Sample, has func(*Sample) bool) (share Share) {
	share.Share, share.Interval = proportion(samples, func(s *Sample) float64 {
		if !has(s) {
			return 0
		}
		share.Count++
		return 1
	})
	return share
}

func solvedAlone(s *Sample) bool { return max(s.Scores.PImage, s.Scores.PText) >= analyzers.Confident }

// byChance is the share that would count as solvable if the classes were shuffled among the samples, and the detectors'
// answers stayed. Two detectors that are confident at random have two tries, so this can be well over one half.
func byChance(r *Run) *float64 {
	sizes := map[string]int{}
	for i := range r.Samples {
		sizes[r.Samples[i].Class]++
	}
	lucky := 0 // of all pairs of a sample's answers and a sample's class
	for i := range r.Samples {
		s := &r.Samples[i]
		rivals := rivalsOf(r, s)
		if rivals == nil {
			return nil
		}
		for _, class := range rivals {
			lucky += sizes[class]
		}
		if solvedAlone(s) {
			lucky += sizes[s.Class]
		}
	}
	return new(figure.Clean(float64(lucky) / float64(len(r.Samples)*len(r.Samples))))
}

// rivalsOf is Sample.Rivals. With two classes, it follows from the probabilities of the sample's own.
func rivalsOf(r *Run, s *Sample) []string {
	classes := r.Info.Classes
	if len(classes) != 2 || r.Info.Settings.Chance != 0 {
		return s.Rivals
	}
	if 1-min(s.Scores.PImage, s.Scores.PText) < analyzers.Confident {
		return []string{}
	}
	return []string{classes[1-slices.Index(classes, s.Class)]}
}
