// Package flownet is the small attention network whose flow the flow view measures.
package flownet

import (
	"math"

	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	heads = 4
	// lanes is what the network computes for each token: a score for every head, then a value for every head.
	lanes = 2 * heads
)

// Network is a detector whose decision token attends to all patch and word tokens in one softmax for each head.
// Its logit is Σ attention × value over heads and tokens, plus terms that no token touches.
type Network struct {
	// Weights holds, by modality, a row of 4 score weights and 4 value weights for each element of a token.
	Weights [2][]float32
}

// sample is a network's input.
type sample struct {
	vectors [2][]float32
	// prior holds the log of the model's own attention, normalised within each modality. With zero weights the
	// network attends as the model does, and gives each modality half.
	prior []float32
	split int // the number of patches, which come first
}

func newSample(pair *features.Pair) sample {
	s := sample{split: len(pair[features.Image].Tokens)}
	for m := range pair {
		s.vectors[m] = pair[m].Vectors
		total := 0.0
		for _, token := range pair[m].Tokens {
			total += float64(token.Attention) + 1e-12
		}
		for _, token := range pair[m].Tokens {
			s.prior = append(s.prior, float32(math.Log((float64(token.Attention)+1e-12)/total)))
		}
	}
	return s
}

// pass is the state of one forward pass. It can be used again.
type pass struct {
	tokens []float32 // lanes for each: attention by head, then value by head
	output [heads]float32
}

func (p *pass) of(m int, s *sample) []float32 {
	if m == int(features.Image) {
		return p.tokens[:lanes*s.split]
	}
	return p.tokens[lanes*s.split:]
}

func (p *pass) token(t int) *[lanes]float32 { return (*[lanes]float32)(p.tokens[lanes*t:]) }

// forward returns the tokens' part of the logit.
func (n *Network) forward(s *sample, p *pass) float32 {
	p.tokens = append(p.tokens[:0], make([]float32, lanes*len(s.prior))...)
	for m, weights := range n.Weights {
		width := len(weights) / lanes
		mulAdd(p.of(m, s), s.vectors[m], width, 1, weights)
	}
	var logit float32
	for h := range heads {
		peak := float32(math.Inf(-1))
		for t, prior := range s.prior {
			p.token(t)[h] += prior
			if p.token(t)[h] > peak {
				peak = p.token(t)[h]
			}
		}
		var total float32
		for t := range s.prior {
			p.token(t)[h] = float32(math.Exp(float64(p.token(t)[h] - peak)))
			total += p.token(t)[h]
		}
		p.output[h] = 0
		for t := range s.prior {
			token := p.token(t)
			token[h] /= total
			p.output[h] += token[h] * token[heads+h]
		}
		logit += p.output[h]
	}
	return logit
}

// backward adds slope × ∂logit/∂weights to gradient. It uses the pass up.
func (p *pass) backward(s *sample, slope float32, gradient *Network) {
	for t := range s.prior {
		token := p.token(t)
		for h := range heads {
			share := slope * token[h]
			token[h], token[heads+h] = share*(token[heads+h]-p.output[h]), share
		}
	}
	for m, weights := range gradient.Weights {
		mulAdd(weights, s.vectors[m], 1, len(weights)/lanes, p.of(m, s))
	}
}

// Flow gives, by modality, each token's Σ over heads of A ⊙ ∂logit/∂A. The logit is linear in the attention A,
// so the derivative is the token's value.
func (n *Network) Flow(pair *features.Pair) [2][]float64 {
	s := newSample(pair)
	var p pass
	n.forward(&s, &p)
	flows := make([]float64, len(s.prior))
	for t := range flows {
		for h := range heads {
			flows[t] += float64(p.token(t)[h] * p.token(t)[heads+h])
		}
	}
	return [2][]float64{flows[:s.split], flows[s.split:]}
}
