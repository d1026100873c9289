package run

import (
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

// SolvableOf gives the share of a run's samples whose class one modality alone makes likely.
func SolvableOf(r *Run) *Solvable {
	solvable := &Solvable{SolvedBy: map[string]int{"image": 0, "text": 0, "either": 0, "both": 0, "none": 0}, Chance: byChance(r)}
	solvable.Share, solvable.Interval = proportion(pointers(r), func(s *Sample) float64 {
		solvable.SolvedBy[s.SolvedBy()]++
		if !solvedAlone(s) {
			return 0
		}
		solvable.Count++
		return 1
	})
	return solvable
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
