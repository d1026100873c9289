package detector

import (
	"context"

	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// Signals are a sample's raw scores in one task. Larger values speak for the class in question.
type Signals struct {
	Probe            [parts]float64 // by Part
	Match, CoreMatch float64        // how well image and caption, or their cores, agree
}

// Probes turns points into signals, for one task.
type Probes struct {
	ridges                   [parts]*ridge
	matchSign, coreMatchSign float64
}

// FitProbes fits the probes of several tasks that have the same folds.
func FitProbes(ctx context.Context, points []Point, tasks []Task) ([]*Probes, error) {
	matches, coreMatches := make([]float64, len(points)), make([]float64, len(points))
	for i := range points {
		matches[i], coreMatches[i] = points[i].match, points[i].coreMatch
	}
	probes := make([]*Probes, len(tasks))
	for t, task := range tasks {
		probes[t] = &Probes{matchSign: direction(matches, task.Sign), coreMatchSign: direction(coreMatches, task.Sign)}
	}
	err := parallel.For(ctx, int(parts), func(part int) error {
		if points[0].coordinates[part] == nil {
			return nil
		}
		rows := make([][]float64, len(points))
		for i := range points {
			rows[i] = points[i].coordinates[part]
		}
		ridges, err := fitRidges(rows, tasks)
		for t, r := range ridges {
			probes[t].ridges[part] = r
		}
		return err
	})
	return probes, err
}

func direction(values, sign []float64) float64 {
	if stat.Covariance(values, sign, nil) < 0 {
		return -1
	}
	return 1
}

// Signals scores a point with the weights that never saw its fold.
func (p *Probes) Signals(point *Point, fold int) Signals {
	s := Signals{Match: p.matchSign * point.match, CoreMatch: p.coreMatchSign * point.coreMatch}
	for part, r := range p.ridges {
		if r != nil {
			s.Probe[part] = r.score(point.coordinates[part], fold)
		}
	}
	return s
}
