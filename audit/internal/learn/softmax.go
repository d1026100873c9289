package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/baselines"
)

// penalty is the weight of half the sum of squares in the loss. It is scikit-learn's 1/C.
const penalty = 10

// Softmax is a multinomial logistic regression. It has, for each label, a weight for each input and then a bias.
// A label that it never met has none, and is never given.
type Softmax [3][]float64

// Probabilities are in the order of analyzers.Labels.
func (s *Softmax) Probabilities(x []float64) (p [3]float64) {
	for label, weights := range s {
		p[label] = math.Inf(-1)
		if len(weights) > 0 {
			p[label] = floats.Dot(weights[:len(x)], x) + weights[len(x)]
		}
	}
	total := floats.LogSumExp(p[:])
	for label := range p {
		p[label] = math.Exp(p[label] - total)
	}
	return p
}

// fitSoftmax weighs each example by the inverse square root of its label's count. Equal weights would drift toward the
// commonest label, and the full inverse would overstate the rare ones.
func fitSoftmax(ctx context.Context, inputs [][]float64, labels []int) (Softmax, error) {
	var counts [3]float64
	for _, label := range labels {
		counts[label]++
	}
	// With this factor, the mean weight of the examples is 1.
	factor := float64(len(labels)) / (math.Sqrt(counts[0]) + math.Sqrt(counts[1]) + math.Sqrt(counts[2]))
	met := slices.Compact(slices.Sorted(slices.Values(labels)))

	examples := make([]baselines.Example, len(inputs))
	for i, x := range inputs {
		examples[i].Class = slices.Index(met, labels[i])
		examples[i].Weight = factor / math.Sqrt(counts[labels[i]]) / penalty
		for feature, value := range x {
			if value != 0 {
				examples[i].Terms = append(examples[i].Terms, baselines.Term{Feature: feature, Value: value})
			}
		}
	}
	model, err := baselines.FitLogistic(ctx, examples, len(inputs[0]), len(met), baselines.Converge)
	if err != nil {
		return Softmax{}, err
	}
	var softmax Softmax
	for class, label := range met {
		slopes, intercept := model.Coefficients(class)
		softmax[label] = append(slopes, intercept)
	}
	return softmax, nil
}
