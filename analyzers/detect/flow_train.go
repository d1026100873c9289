package detect

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	epochs     = 10
	batchSize  = 64
	rate       = 0.015 // at the start
	directRate = 0.075 // for the weight of match, and the bias
	decay      = 0.01  // times the sum of squared weights
	startNoise = 0.01  // of the score weights; the value weights start at 0
)

// flowExample is a row to learn from.
type flowExample struct {
	flowSample
	match, sign float32
	chance      float32 // of being learned from in an epoch
}

// train fits a network by Adam on the logistic loss. Match has a weight of its own, so that the tokens need not
// account for samples that only the two modalities together explain.
func train(ctx context.Context, examples []*flowExample, widths [2]int, rng *rand.Rand) (*FlowNetwork, error) {
	var (
		network, gradient FlowNetwork
		optimisers        [2]*adam
		direct            [2]float32
		p                 flowPass
	)
	for m, width := range widths {
		network.Weights[m], gradient.Weights[m] = make([]float32, width*lanes), make([]float32, width*lanes)
		for i := range network.Weights[m] {
			if i%lanes < heads {
				network.Weights[m][i] = float32(startNoise * rng.NormFloat64())
			}
		}
		optimisers[m] = newAdam(network.Weights[m], rate)
	}
	directOptimiser := newAdam(direct[:], directRate)

	for epoch := range epochs {
		// The steps shrink, or the network would end wherever its last few batches threw it.
		pace := 1 - float64(epoch)/epochs
		for batch := range slices.Chunk(shuffled(examples, rng), batchSize) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for m, weights := range network.Weights {
				for i, w := range weights {
					gradient.Weights[m][i] = 2 * decay * w
				}
			}
			var directGradient [2]float32
			for _, e := range batch {
				if e.chance < 1 && rng.Float32() >= e.chance {
					continue
				}
				logit := network.forward(&e.flowSample, &p) + direct[0]*e.match + direct[1]
				slope := -e.sign * float32(Sigmoid(float64(-e.sign*logit))) / float32(len(batch))
				slope /= e.chance // it stands in for those that were passed over
				p.backward(&e.flowSample, slope, &gradient)
				directGradient[0] += slope * e.match
				directGradient[1] += slope
			}
			for m, optimiser := range optimisers {
				optimiser.step(gradient.Weights[m], pace)
			}
			directOptimiser.step(directGradient[:], pace)
		}
	}
	return &network, nil
}

// shuffled leaves out the examples that are nil, but only afterwards, so that they do not change the others' order.
func shuffled(examples []*flowExample, rng *rand.Rand) []*flowExample {
	examples = slices.Clone(examples)
	rng.Shuffle(len(examples), func(a, b int) { examples[a], examples[b] = examples[b], examples[a] })
	return slices.DeleteFunc(examples, func(e *flowExample) bool { return e == nil })
}

// adam updates its parameters in place, with the usual moments of 0.9 and 0.999.
type adam struct {
	parameters   []float32
	mean, square []float64
	rate, steps  float64
}

func newAdam(parameters []float32, rate float64) *adam {
	return &adam{parameters: parameters, mean: make([]float64, len(parameters)), square: make([]float64, len(parameters)), rate: rate}
}

func (a *adam) step(gradient []float32, pace float64) {
	a.steps++
	meanScale, squareScale := 1/(1-math.Pow(0.9, a.steps)), 1/(1-math.Pow(0.999, a.steps))
	for i, g := range gradient {
		a.mean[i] += 0.1 * (float64(g) - a.mean[i])
		a.square[i] += 0.001 * (float64(g)*float64(g) - a.square[i])
		a.parameters[i] -= float32(pace * a.rate * a.mean[i] * meanScale / (math.Sqrt(a.square[i]*squareScale) + 1e-8))
	}
}
