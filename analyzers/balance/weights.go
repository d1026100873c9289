package balance

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/baselines"
)

// mostLearned is the number of rows, over all classes, from which the weights' model learns.
const mostLearned = 100000

// Weights gives each row a weight, under which the classes' scores are alike. Their mean is 1, and each class has the
// same total.
//
// These are overlap weights (Li, Morgan and Zaslavsky, 2018; for more classes, Li and Li, 2019). A model gives the
// probability of each class from a row's scores, and with two classes the row weighs as much as that of the other class.
// So no row can weigh a great deal, as one does under inverse probabilities.
func (d Data) Weights(ctx context.Context) ([]float64, error) {
	logProbabilities, err := d.standardised().fitClasses(ctx, baselines.Converge)
	if err != nil {
		return nil, err
	}
	weights, totals := make([]float64, len(d.Rows)), make([]float64, d.Classes)
	for i, row := range d.Rows {
		logInverse := logProbabilities(i)
		floats.Scale(-1, logInverse)
		weights[i] = math.Exp(logInverse[row.Class] - floats.LogSumExp(logInverse))
		totals[row.Class] += weights[i]
	}
	each := float64(len(d.Rows)) / float64(d.Classes)
	for i, row := range d.Rows {
		weights[i] *= each / totals[row.Class]
	}
	return weights, nil
}

// fitClasses returns what gives the logarithm of each class's probability from a row's scores.
func (d Data) fitClasses(ctx context.Context, steps int) (func(row int) []float64, error) {
	knots := d.knots()
	var examples []baselines.Example
	for class, rows := range d.byClass() {
		for _, row := range rows[:min(len(rows), mostLearned/d.Classes)] {
			examples = append(examples, baselines.Example{Terms: d.terms(row, knots), Class: class, Weight: 1})
		}
	}
	model, err := baselines.FitLogistic(ctx, examples, d.Shortcuts+d.scores()*(1+len(knotsAt)), d.Classes, steps)
	return func(row int) []float64 { return model.LogProbabilities(d.terms(row, knots)) }, err
}

// knotsAt holds the quantiles of each score at which the model may bend. The weights balance whatever the model is
// offered, so this makes the scores' shapes alike and not only their means.
var knotsAt = []float64{0.1, 0.3, 0.5, 0.7, 0.9}

func (d Data) knots() [][]float64 {
	knots := make([][]float64, d.scores())
	for k := range knots {
		sorted := slices.Sorted(slices.Values(d.column(k)))
		for _, share := range knotsAt {
			knots[k] = append(knots[k], sorted[int(share*float64(len(sorted)))])
		}
	}
	return knots
}

// terms gives a row's named shortcuts, and each score with its excess over each knot.
func (d Data) terms(row int, knots [][]float64) (terms []baselines.Term) {
	for _, shortcut := range d.Rows[row].Carries {
		terms = append(terms, baselines.Term{Feature: shortcut, Value: 1})
	}
	for k, score := range d.Rows[row].Scores {
		first := d.Shortcuts + k*(1+len(knotsAt))
		terms = append(terms, baselines.Term{Feature: first, Value: score})
		for j, knot := range knots[k] {
			if score > knot {
				terms = append(terms, baselines.Term{Feature: first + 1 + j, Value: score - knot})
			}
		}
	}
	return terms
}
