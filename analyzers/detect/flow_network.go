package detect

import (
	"math"

	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	heads = 4
	// lanes is what the network computes for each token: a score for every head, then a value for every head.
	lanes = 2 * heads
)

// FlowNetwork is a detector whose decision token attends to all patch and word tokens in one softmax for each head.
// Its logit is Σ attention × value over heads and tokens, plus terms that no token touches.
type FlowNetwork struct {
	// Weights holds, by modality, a row of 4 score weights and 4 value weights for each element of a token.
	Weights [2][]float32
}

// flowSample is a network's input.
type flowSample struct {
	vectors [2][]float32
	// prior holds the log of the model's own attention, normalised within each modality. With zero weights the
	// network attends as the model does, and gives each modality half.
	prior []float32
	split int // the number of patches, which come first
}

func newSample(pair *features.Pair) flowSample {
	s := flowSample{split: len(pair[features.Image].Tokens)}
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

// flowPass is the state of one forward pass. It can be used again.
type flowPass struct {
	tokens []float32 // lanes for each: attention by head, then value by head
	output [heads]float32
}

func (p *flowPass) of(m int, s *flowSample) []float32 {
	if m == int(features.Image) {
		return p.tokens[:lanes*s.split]
	}
	return p.tokens[lanes*s.split:]
}

func (p *flowPass) token(t int) *[lanes]float32 { return (*[lanes]float32)(p.tokens[lanes*t:]) }

// forward returns the tokens' part of the logit.
func (n *FlowNetwork) forward(s *flowSample, p *flowPass) float32 {
	p.tokens = append(p.tokens[:0], make([]float32, lanes*len(s.prior))...)
	for m, weights := range n.Weights {
		width := len(weights) / lanes
		mulAdd(p.of(m, s), s.vectors[m], width, 1, weights)
	}
	p.attend(s.prior)
	var logit float32
	for _, output := range p.output {
		logit += output
	}
	return logit
}

// attend turns the tokens' scores into attention, and adds up each head's output.
func (p *flowPass) attend(prior []float32) {
	const lowest = -math.MaxFloat32
	peak := [heads]float32{lowest, lowest, lowest, lowest}
	for t, share := range prior {
		token := p.token(t)
		for h := range heads {
			token[h] += share
			if token[h] > peak[h] {
				peak[h] = token[h]
			}
		}
	}
	var total, output [heads]float32
	for t := range prior {
		token := p.token(t)
		for h := range heads {
			token[h] = float32(math.Exp(float64(token[h] - peak[h])))
			total[h] += token[h]
		}
	}
	for t := range prior {
		token := p.token(t)
		for h := range heads {
			token[h] /= total[h]
			output[h] += token[h] * token[heads+h]
		}
	}
	p.output = output
}

// backward adds slope × ∂logit/∂weights to gradient. It uses the pass up.
func (p *flowPass) backward(s *flowSample, slope float32, gradient *FlowNetwork) {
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
func (n *FlowNetwork) Flow(pair *features.Pair) [2][]float64 {
	s := newSample(pair)
	return n.flow(&s, &flowPass{})
}

func (n *FlowNetwork) flow(s *flowSample, p *flowPass) [2][]float64 {
	n.forward(s, p)
	flows := make([]float64, len(s.prior))
	for t := range flows {
		token := p.token(t)
		for h := range heads {
			flows[t] += float64(token[h] * token[heads+h])
		}
	}
	return [2][]float64{flows[:s.split], flows[s.split:]}
}
