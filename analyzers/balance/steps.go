package balance

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// steps is a histogram of each score, by score, step and class. Means alone would miss a heap of rows that lie just on
// their class's side of some threshold, and those are what matching gathers.
type steps [][][]float64

// The steps are this wide, and go this far to either side of the mean. Both are in standard deviations.
const stepWidth, lastStep = 0.02, 5

func stepOf(score float64) int {
	return int((min(max(score, -lastStep), lastStep) + lastStep) / stepWidth)
}

func newSteps(d Data) steps {
	s := make(steps, d.scores())
	for k := range s {
		for range stepOf(lastStep) + 1 {
			s[k] = append(s[k], make([]float64, d.Classes))
		}
	}
	return s
}

func (s steps) add(row *Row, times float64) {
	for k, score := range row.Scores {
		s[k][stepOf(score)][row.Class] += times
	}
}

// alike tells whether no threshold on a score parts two classes of the given sizes. Kolmogorov and Smirnov's distance may
// be 0.05, which is an accuracy of 52.5%, or errors times what two random samples of such a size show on average.
//
// A class may lag by one step. Where a cue is rare, all other rows have nearly one score, and its last digits tell
// the class only because each row was left out of the detector that scored it.
func (s steps) alike(sizes []float64, errors float64) bool {
	allowed := max(0.05, errors*0.87*math.Sqrt(2/floats.Min(sizes)))
	for _, byStep := range s {
		below := make([]float64, len(sizes)) // the share of each class
		for _, counts := range byStep {
			ahead := floats.Max(below)
			for class, n := range counts {
				below[class] += n / sizes[class]
			}
			if ahead-floats.Min(below) > allowed {
				return false
			}
		}
	}
	return true
}
