package transformer

import "github.com/modality-bias-eval/modbias/engine/graph"

// A stream is the sum that runs through a stack's layers. Its last term is added only when the sum is needed, so that
// a norm can do that in the same kernel.
type stream struct {
	sum  graph.Value
	last *term // nil if sum is all of it
}

// A term is a linear layer's result, before its bias is added.
type term struct{ product, bias graph.Value }

func (t term) total(g *graph.Builder) graph.Value { return g.Add(t.product, t.bias) }

func (s stream) total(g *graph.Builder) graph.Value {
	if s.last == nil {
		return s.sum
	}
	return g.Add(s.sum, s.last.total(g))
}

// ofStream normalises a stream, and also returns its total.
func (n Norm) ofStream(g *graph.Builder, s stream) (normed, total graph.Value) {
	if n.own && s.last != nil {
		return g.OwnSkipLayerNorm(s.last.product, s.last.bias, s.sum, n.scale, n.shift, n.epsilon)
	}
	if n.fused && s.last != nil {
		return g.SkipLayerNorm(s.last.product, s.last.bias, s.sum, n.scale, n.shift, n.epsilon)
	}
	total = s.total(g)
	return n.Forward(g, total), total
}
