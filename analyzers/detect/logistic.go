package detect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// damping is the second derivative of the penalty on each weight. It keeps a weight finite where its column
// separates the classes.
const damping = 0.25

// regression is a logistic regression at some parameters: the bias, and then a weight for each column.
type regression struct {
	columns    [][]float64
	parameters []float64
	loss       float64
	// pull and curve are by row: how fast the loss falls as the row's logit rises, and its second derivative.
	pull, curve []float64

	gradient []float64
	hessian  *mat.SymDense
}

// minimise fits the columns from a nearby start, in which missing weights are 0. gonum's optimisers take no bounds,
// and with so few columns a projected Newton method is short and exact.
func (p *problem) minimise(columns [][]float64, start []float64) *regression {
	parameters := make([]float64, 1+len(columns))
	copy(parameters, start)
	r := p.evaluate(columns, parameters)
	for range 100 {
		step := r.newtonStep()
		if floats.Dot(step, r.gradient) < 1e-7 { // twice what is left to gain
			break
		}
		next := p.descend(r, step)
		if next == nil {
			break
		}
		r = next
	}
	return r
}

// newtonStep is to be subtracted. A weight that rests on its bound, and is pushed against it, stays out of it.
func (r *regression) newtonStep() []float64 {
	gradient := slices.Clone(r.gradient)
	hessian := mat.NewSymDense(len(gradient), nil)
	hessian.CopySym(r.hessian)
	for j := 1; j < len(gradient); j++ {
		if r.parameters[j] > 1e-9 || gradient[j] <= 0 {
			continue
		}
		gradient[j] = 0
		for k := range gradient {
			hessian.SetSym(j, k, 0)
		}
		hessian.SetSym(j, j, 1)
	}
	return solve(hessian, gradient)
}

// solve returns zeros if the system is singular, which ends a fit.
func solve(a *mat.SymDense, b []float64) []float64 {
	var x mat.VecDense
	if err := x.SolveVec(a, mat.NewVecDense(len(b), b)); err != nil {
		return make([]float64, len(b))
	}
	return x.RawVector().Data
}

// descend halves a step until it lowers the loss. It returns nil if no step does.
func (p *problem) descend(r *regression, step []float64) *regression {
	for size := 1.0; size > 1e-9; size /= 2 {
		parameters := slices.Clone(r.parameters)
		floats.AddScaled(parameters, -size, step)
		for j := 1; j < len(parameters); j++ {
			parameters[j] = max(parameters[j], 0)
		}
		if next := p.evaluate(r.columns, parameters); next.loss < r.loss {
			return next
		}
	}
	return nil
}

func (p *problem) evaluate(columns [][]float64, parameters []float64) *regression {
	rows := len(p.sign)
	logits := slices.Repeat(parameters[:1], rows)
	for j, column := range columns {
		floats.AddScaled(logits, parameters[j+1], column)
	}

	r := &regression{columns: columns, parameters: parameters, pull: make([]float64, rows), curve: make([]float64, rows)}
	for i, logit := range logits {
		margin := p.sign[i] * logit
		odds := math.Exp(-math.Abs(margin)) // of the less likely side, so that nothing overflows
		wrong := odds / (1 + odds)
		if margin < 0 {
			wrong = 1 - wrong
		}
		r.loss += p.weight[i] * (max(-margin, 0) + math.Log1p(odds))
		r.pull[i] = p.weight[i] * p.sign[i] * wrong
		r.curve[i] = p.weight[i] * wrong * (1 - wrong)
	}
	weights := parameters[1:]
	r.loss += damping / 2 * floats.Dot(weights, weights)
	r.differentiate()
	return r
}

func (r *regression) differentiate() {
	r.gradient = []float64{-floats.Sum(r.pull)}
	r.hessian = mat.NewSymDense(len(r.parameters), nil)
	r.hessian.SetSym(0, 0, floats.Sum(r.curve))
	curved := make([]float64, len(r.curve))
	for j, column := range r.columns {
		r.gradient = append(r.gradient, damping*r.parameters[j+1]-floats.Dot(r.pull, column))
		floats.MulTo(curved, r.curve, column)
		for k, v := range overlaps(curved, r.columns[:j+1]) {
			r.hessian.SetSym(k, j+1, v)
		}
		r.hessian.SetSym(j+1, j+1, r.hessian.At(j+1, j+1)+damping)
	}
}

// overlaps multiplies a vector by the bias's column of ones, and then by each of the columns.
func overlaps(v []float64, columns [][]float64) []float64 {
	products := []float64{floats.Sum(v)}
	for _, column := range columns {
		products = append(products, floats.Dot(v, column))
	}
	return products
}

// scoreStatistic estimates how far a further column would lower the deviance: its slope squared, over the part of
// its curvature that the present columns do not share. It is 0 if the column's weight would be negative.
func (r *regression) scoreStatistic(column []float64) float64 {
	slope := floats.Dot(r.pull, column)
	if slope <= 0 {
		return 0
	}
	curved := floats.MulTo(make([]float64, len(column)), r.curve, column)
	shared := overlaps(curved, r.columns)
	own := floats.Dot(curved, column) - floats.Dot(shared, solve(r.hessian, shared))
	return slope * slope / (max(own, 0) + damping)
}
