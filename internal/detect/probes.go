package detect

import (
	"context"

	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// Signals are a sample's raw scores in one problem. Larger values speak for the class in question.
type Signals struct {
	Probe            [Parts]float64 // by Part
	Match, CoreMatch float64        // how well image and caption, or their cores, agree
}

// Probes turns points into signals, for one problem.
type Probes struct {
	Ridges                   map[Part]*Ridge // of the parts that are in use
	MatchSign, CoreMatchSign float64
}

// FitProbes fits the probes of several problems that have the same folds.
func FitProbes(ctx context.Context, points []Point, problems []Problem) ([]*Probes, error) {
	matches, coreMatches := make([]float64, len(points)), make([]float64, len(points))
	for i := range points {
		matches[i], coreMatches[i] = points[i].match, points[i].coreMatch
	}
	var ridges [Parts][]*Ridge // by problem
	err := parallel.For(ctx, int(Parts), func(part int) (err error) {
		if points[0].coordinates[part] == nil {
			return nil
		}
		rows := make([][]float64, len(points))
		for i := range points {
			rows[i] = points[i].coordinates[part]
		}
		ridges[part], err = fitRidges(rows, problems)
		return err
	})
	probes := make([]*Probes, len(problems))
	for k, problem := range problems {
		probes[k] = &Probes{Ridges: map[Part]*Ridge{}, MatchSign: direction(matches, problem.Sign), CoreMatchSign: direction(coreMatches, problem.Sign)}
		for part, byProblem := range ridges {
			if byProblem != nil {
				probes[k].Ridges[Part(part)] = byProblem[k]
			}
		}
	}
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
	s := Signals{Match: p.MatchSign * point.match, CoreMatch: p.CoreMatchSign * point.coreMatch}
	for part, r := range p.Ridges {
		s.Probe[part] = r.score(point.coordinates[part], fold)
	}
	return s
}
