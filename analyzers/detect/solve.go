package detect

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// tolerance is the relative error at which solving stops. Coordinates in float32 are no more exact.
const tolerance = 1e-7

// equations are those of a ridge regression with some rows left out:
//
//	(diag(scatter + penalty) − Σ x xᵀ) × weights = moment, with the sum over the rows left out.
type equations struct {
	leftOut [][]float64
	moment  []float64
}

// leaveOut takes rows out of the sums. The class is centred without them too: with few groups, the mean over all
// rows would give theirs away.
func (m *ProbeFit) leaveOut(absent AbsentRows) equations {
	e := equations{leftOut: absent.x, moment: slices.Clone(m.SumIn)}
	sumAll := slices.Clone(m.SumAll)
	count := m.Count
	for k, row := range absent.rows {
		x := absent.x[k]
		floats.Sub(sumAll, x)
		if m.In[row] {
			floats.Sub(e.moment, x)
			count--
		}
	}
	remaining := len(m.In) - len(absent.rows)
	if count == 0 || count == remaining { // one class is left, and nothing to learn
		clear(e.moment)
		return e
	}
	floats.AddScaled(e.moment, -float64(count)/float64(remaining), sumAll)
	return e
}

// scoreLackingOne scores some coordinates z when a single row x is left out, as it is for most groups. With D⁻¹ as
// the inverse diagonal, the formula of Sherman and Morrison needs no weights:
//
//	zᵀ D⁻¹ moment + zᵀ D⁻¹ x × xᵀ D⁻¹ moment / (1 − xᵀ D⁻¹ x)
func (e equations) scoreLackingOne(z []float32, inverse []float64) float64 {
	var zMoment, zx, xMoment, xx float64
	for j, x := range e.leftOut[0] {
		scaledMoment, scaledX := inverse[j]*e.moment[j], inverse[j]*x
		zMoment += float64(z[j]) * scaledMoment
		zx += float64(z[j]) * scaledX
		xMoment += x * scaledMoment
		xx += x * scaledX
	}
	return zMoment + zx*xMoment/(1-xx)
}

func inverseDiagonal(scatter []float64, penalty float64) []float64 {
	inverse := make([]float64, len(scatter))
	for j, s := range scatter {
		inverse[j] = 1 / (s + penalty)
	}
	return inverse
}

// solve uses conjugate gradients, preconditioned by the diagonal. They are exact after one step for each row left
// out, and within the tolerance after a dozen or so however many rows there are. So the work grows in line with a
// group's size, where a factorisation's would grow with its cube.
func (e equations) solve(scatter []float64, penalty float64) Probe {
	size := len(scatter)
	diagonal := slices.Clone(scatter)
	floats.AddConst(penalty, diagonal)

	weights := floats.DivTo(make([]float64, size), e.moment, diagonal)
	enough := tolerance * tolerance * floats.Dot(weights, e.moment)
	residual := make([]float64, size)
	e.addLeftOut(residual, 1, weights)
	scaled := floats.DivTo(make([]float64, size), residual, diagonal)
	misfit := floats.Dot(residual, scaled)

	direction := slices.Clone(scaled)
	image := make([]float64, size) // the equations' matrix times the direction
	for step := 0; step < size && misfit > enough; step++ {
		floats.MulTo(image, diagonal, direction)
		e.addLeftOut(image, -1, direction)
		curvature := floats.Dot(direction, image)
		if curvature <= 0 { // only rounding can make it so
			break
		}
		floats.AddScaled(weights, misfit/curvature, direction)
		floats.AddScaled(residual, -misfit/curvature, image)
		floats.DivTo(scaled, residual, diagonal)
		next := floats.Dot(residual, scaled)
		floats.AddScaledTo(direction, scaled, next/misfit, direction)
		misfit = next
	}
	return Probe{Weights: weights}
}

// addLeftOut adds sign × (Σ x xᵀ) × v to sum.
func (e equations) addLeftOut(sum []float64, sign float64, v []float64) {
	for _, x := range e.leftOut {
		floats.AddScaled(sum, sign*floats.Dot(x, v), x)
	}
}

func widen(v []float32) []float64 {
	wide := make([]float64, len(v))
	for j, value := range v {
		wide[j] = float64(value)
	}
	return wide
}
