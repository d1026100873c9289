package detector

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// The penalties that are tried are the rows' mean squared length times 10^-1, 10^-0.5, and so on to 10^2.
const penalties = 7

// ridge holds, for each fold, a regression that was fitted on the other folds.
type ridge struct {
	weights [Folds][]float64
	offset  [Folds]float64
}

func (r *ridge) score(x []float64, fold int) float64 {
	return floats.Dot(x, r.weights[fold]) + r.offset[fold]
}

// sums are what a regression needs of some rows. Those of all folds but one add up to a training set's.
type sums struct {
	n       float64
	x       *mat.VecDense
	xx      *mat.SymDense
	sign    *mat.VecDense // by task
	xBySign *mat.Dense    // a column for each task
}

func newSums(d, tasks int) sums {
	return sums{0, mat.NewVecDense(d, nil), mat.NewSymDense(d, nil), mat.NewVecDense(tasks, nil), mat.NewDense(d, tasks, nil)}
}

func (s *sums) add(o sums) {
	s.n += o.n
	s.x.AddVec(s.x, o.x)
	s.xx.AddSym(s.xx, o.xx)
	s.sign.AddVec(s.sign, o.sign)
	s.xBySign.Add(s.xBySign, o.xBySign)
}

func sumFold(rows [][]float64, tasks []Task, fold int) sums {
	s := newSums(len(rows[0]), len(tasks))
	var x, y []float64
	for i, row := range rows {
		if tasks[0].Fold[i] != fold {
			continue
		}
		s.n++
		x = append(x, row...)
		floats.Add(s.x.RawVector().Data, row)
		for t, task := range tasks {
			y = append(y, task.Sign[i])
			s.sign.RawVector().Data[t] += task.Sign[i]
		}
	}
	if s.n > 0 {
		held := mat.NewDense(int(s.n), len(rows[0]), x)
		s.xx.SymOuterK(1, held.T())
		s.xBySign.Mul(held.T(), mat.NewDense(int(s.n), len(tasks), y))
	}
	return s
}

// fitRidges fits a ridge for each task, at the penalty whose out-of-fold scores correlate best with its sign.
func fitRidges(rows [][]float64, tasks []Task) ([]*ridge, error) {
	var byFold [Folds]sums
	scale := 0.0
	for f := range byFold {
		byFold[f] = sumFold(rows, tasks, f)
		scale += mat.Trace(byFold[f].xx) / float64(len(rows))
	}
	candidates := make([][penalties]ridge, len(tasks))
	for f := range Folds {
		train := newSums(len(rows[0]), len(tasks))
		for other := range Folds {
			if other != f {
				train.add(byFold[other])
			}
		}
		// Centre the sums on the training rows' mean.
		n := max(train.n, 1)
		train.xx.SymRankOne(train.xx, -1/n, train.x)
		train.xBySign.RankOne(train.xBySign, -1/n, train.x, train.sign)
		for k := range penalties {
			weights, err := solve(train, scale*math.Pow(10, float64(k)/2-1)+1e-12)
			if err != nil {
				return nil, err
			}
			for t := range tasks {
				r := &candidates[t][k]
				r.weights[f] = mat.Col(nil, t, weights)
				r.offset[f] = -floats.Dot(train.x.RawVector().Data, r.weights[f]) / n
			}
		}
	}
	best := make([]*ridge, len(tasks))
	for t, task := range tasks {
		best[t] = bestOutOfFold(candidates[t][:], rows, task)
	}
	return best, nil
}

func solve(s sums, penalty float64) (*mat.Dense, error) {
	d := s.xx.SymmetricDim()
	a := mat.NewSymDense(d, nil)
	a.CopySym(s.xx)
	for i := range d {
		a.SetSym(i, i, a.At(i, i)+penalty)
	}
	var (
		factors mat.Cholesky
		weights mat.Dense
	)
	if !factors.Factorize(a) || factors.SolveTo(&weights, s.xBySign) != nil {
		return nil, errors.New("a detector cannot be fitted to these embeddings; check the model's weights")
	}
	return &weights, nil
}

func bestOutOfFold(candidates []ridge, rows [][]float64, task Task) *ridge {
	scores, merit := make([]float64, len(rows)), make([]float64, len(candidates))
	for k := range candidates {
		for i, row := range rows {
			scores[i] = candidates[k].score(row, task.Fold[i])
		}
		merit[k] = stat.Covariance(scores, task.Sign, nil) / (stat.PopStdDev(scores, nil) + 1e-12)
	}
	return &candidates[floats.MaxIdx(merit)]
}
