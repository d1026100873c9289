package learn

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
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
func fitSoftmax(inputs [][]float64, labels []int) (Softmax, error) {
	var counts, weight [3]float64
	for _, label := range labels {
		counts[label]++
	}
	total := math.Sqrt(counts[0]) + math.Sqrt(counts[1]) + math.Sqrt(counts[2])
	for label, count := range counts {
		weight[label] = float64(len(labels)) / total / math.Sqrt(count) // their mean over the examples is 1
	}
	width := len(inputs[0])
	unpack := func(parameters []float64) (s Softmax) {
		for label := range s {
			if counts[label] > 0 {
				s[label] = parameters[label*(width+1):][:width+1]
			}
		}
		return s
	}

	loss := func(parameters []float64) (sum float64) {
		s := unpack(parameters)
		for i, x := range inputs {
			sum -= weight[labels[i]] * math.Log(max(s.Probabilities(x)[labels[i]], 1e-300))
		}
		for _, weights := range s {
			if weights != nil {
				sum += penalty / 2 * floats.Dot(weights[:width], weights[:width])
			}
		}
		return sum / float64(len(inputs))
	}
	gradient := func(into, parameters []float64) {
		clear(into)
		s, slopes := unpack(parameters), unpack(into)
		for i, x := range inputs {
			errors := s.Probabilities(x)
			errors[labels[i]]--
			for label, slope := range slopes {
				if slope != nil {
					floats.AddScaled(slope[:width], weight[labels[i]]*errors[label], x)
					slope[width] += weight[labels[i]] * errors[label]
				}
			}
		}
		for label, slope := range slopes {
			if slope != nil {
				floats.AddScaled(slope[:width], penalty, s[label][:width])
			}
		}
		floats.Scale(1/float64(len(inputs)), into)
	}

	best, err := optimize.Minimize(optimize.Problem{Func: loss, Grad: gradient}, make([]float64, 3*(width+1)), &optimize.Settings{GradientThreshold: 1e-5}, &optimize.LBFGS{})
	if err != nil {
		return Softmax{}, fmt.Errorf("the rule could not be fitted: %w", err)
	}
	return unpack(best.X), nil
}
