package detector

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// logistic is a weighted logistic regression with a unit L2 penalty, whose coefficients may not be negative.
// gonum's optimisers take no bounds, and with five columns at most a projected Newton method is short and exact.
type logistic struct {
	columns       [][]float64
	sign, weights []float64
}

// fit returns the intercept and then the coefficients.
func (l logistic) fit() []float64 {
	p := make([]float64, 1+len(l.columns))
	for range 100 {
		loss, gradient, hessian := l.evaluate(p)
		// A coefficient that rests on its bound, and is pushed against it, stays out of the step.
		for j := 1; j < len(p); j++ {
			if p[j] <= 1e-12 && gradient[j] > 0 {
				gradient[j] = 0
				for k := range p {
					hessian.SetSym(j, k, 0)
				}
				hessian.SetSym(j, j, 1)
			}
		}
		var step mat.VecDense
		if step.SolveVec(hessian, mat.NewVecDense(len(p), gradient)) != nil || mat.Norm(&step, 2) < 1e-10 {
			break
		}
		next := l.descend(p, step.RawVector().Data, loss)
		if next == nil {
			break
		}
		p = next
	}
	return p
}

// descend halves a step until it lowers the loss. It returns nil if no step does.
func (l logistic) descend(p, step []float64, loss float64) []float64 {
	for size := 1.0; size > 1e-9; size /= 2 {
		next := slices.Clone(p)
		floats.AddScaled(next, -size, step)
		for j := 1; j < len(next); j++ {
			next[j] = max(next[j], 0)
		}
		if lower, _, _ := l.evaluate(next); lower < loss {
			return next
		}
	}
	return nil
}

func (l logistic) evaluate(p []float64) (loss float64, gradient []float64, hessian *mat.SymDense) {
	n := len(p)
	gradient, x, curvature := make([]float64, n), make([]float64, n), make([]float64, n*n)
	x[0] = 1
	for i, sign := range l.sign {
		for j, column := range l.columns {
			x[j+1] = column[i]
		}
		margin := sign * floats.Dot(x, p)
		wrong := Sigmoid(-margin)
		loss += l.weights[i] * (max(-margin, 0) + math.Log1p(math.Exp(-math.Abs(margin))))
		floats.AddScaled(gradient, -l.weights[i]*sign*wrong, x)
		for j := range x {
			floats.AddScaled(curvature[j*n:][:n], l.weights[i]*wrong*(1-wrong)*x[j], x)
		}
	}
	for j := 1; j < n; j++ {
		loss += p[j] * p[j] / 2
		gradient[j] += p[j]
		curvature[j*n+j]++
	}
	return loss, gradient, mat.NewSymDense(n, curvature)
}
