package baselines

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Term is one of a row's features that is not 0.
type Term struct {
	Feature int
	Value   float64
}

// Example is a row to learn from.
type Example struct {
	Terms  []Term
	Class  int
	Weight float64
}

// Logistic holds a coefficient for each class: first its intercept, and then one for each feature in turn.
type Logistic struct {
	classes      int
	coefficients []float64
}

// Converge is a number of steps in which FitLogistic reaches the minimum.
const Converge = 1000

// FitLogistic learns from examples whose features and classes are numbered from 0, in at most some steps.
func FitLogistic(ctx context.Context, examples []Example, features, classes, steps int) (*Logistic, error) {
	size := (1 + features) * classes
	// The optimiser asks for the loss and then for the gradient at the same place, and one pass gives both.
	gradient := make([]float64, size)
	var last []float64
	loss := func(coefficients []float64) float64 {
		last = append(last[:0], coefficients...)
		return (&Logistic{classes, coefficients}).loss(examples, gradient)
	}
	problem := optimize.Problem{
		Func: loss,
		Grad: func(into, coefficients []float64) {
			if !floats.Equal(coefficients, last) {
				loss(coefficients)
			}
			copy(into, gradient)
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{GradientThreshold: 1e-6, MajorIterations: steps}
	found, err := optimize.Minimize(problem, make([]float64, size), settings, &optimize.LBFGS{})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	// Close to the minimum, rounding can keep the line search from finding a lower point. That is no failure.
	case err != nil && (found == nil || !(floats.Norm(found.Gradient, math.Inf(1)) < 1e-4)):
		return nil, fmt.Errorf("a logistic regression did not converge (%w); try another --seed", err)
	}
	return &Logistic{classes, found.X}, nil
}

// loss gives the penalised log loss for each unit of weight, and fills in its gradient.
func (m *Logistic) loss(examples []Example, gradient []float64) (loss float64) {
	// With two classes scikit-learn penalises one vector, which is the difference between the two that are kept here.
	penalty := 1.0
	if m.classes == 2 {
		penalty = 2
	}
	slopes := m.coefficients[m.classes:]
	clear(gradient[:m.classes])
	floats.ScaleTo(gradient[m.classes:], penalty, slopes)
	loss = penalty / 2 * floats.Dot(slopes, slopes)

	total := 0.0
	residual := make([]float64, m.classes)
	for _, e := range examples {
		m.logProbabilities(e.Terms, residual)
		loss -= e.Weight * residual[e.Class]
		total += e.Weight
		for class, logP := range residual {
			residual[class] = e.Weight * math.Exp(logP)
		}
		residual[e.Class] -= e.Weight
		floats.Add(gradient[:m.classes], residual)
		for _, term := range e.Terms {
			floats.AddScaled(m.of(term.Feature, gradient), term.Value, residual)
		}
	}
	floats.Scale(1/total, gradient)
	return loss / total
}

// of is one feature's part of the coefficients, or of their gradient.
func (m *Logistic) of(feature int, all []float64) []float64 {
	return all[(1+feature)*m.classes:][:m.classes]
}

// Coefficients gives one class's slope for each feature, and its intercept.
func (m *Logistic) Coefficients(class int) (slopes []float64, intercept float64) {
	for at := m.classes + class; at < len(m.coefficients); at += m.classes {
		slopes = append(slopes, m.coefficients[at])
	}
	return slopes, m.coefficients[class]
}

// LogProbabilities gives the logarithm of each class's probability.
func (m *Logistic) LogProbabilities(terms []Term) []float64 {
	logP := make([]float64, m.classes)
	m.logProbabilities(terms, logP)
	return logP
}

func (m *Logistic) logProbabilities(terms []Term, into []float64) {
	copy(into, m.coefficients)
	for _, term := range terms {
		floats.AddScaled(into, term.Value, m.of(term.Feature, m.coefficients))
	}
	floats.AddConst(-floats.LogSumExp(into), into)
}
