package transformer

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/engine/graph"
)

type layer struct {
	norm1, norm2 Norm
	attention    attention
	mlp          MLP
}

// The matrices of a layer's projections.
const queryMatrix, keyMatrix, valueMatrix = 0, 1, 2

// forward computes the rows at the given positions, or all rows if positions is nil. Every row is a key and a value
// either way. It also returns the queries and keys, from which a caller can work out the attention.
func (l layer) forward(g *graph.Builder, in stream, mix mixer, positions *graph.Value) (out stream, query, key graph.Value) {
	normed, x := l.norm1.ofStream(g, in)
	all := l.attention.projections.of(g, normed)
	wanted := all
	if positions != nil {
		x = g.Gather(x, 1, *positions)
		wanted = l.attention.projections.of(g, g.Gather(normed, 1, *positions))
	}
	query = wanted(queryMatrix)
	key = all(keyMatrix)
	mixed := mix(g, l.attention, query, key, all(valueMatrix))
	normed, x = l.norm2.ofStream(g, stream{x, l.attention.out.term(g, mixed)})
	return stream{x, l.mlp.term(g, normed)}, query, key
}

// Stack is a tower's pre-norm layers.
type Stack []layer

// NewStack declares the layers.
func NewStack(s Scope, c Config) Stack {
	s.inStack = true
	stack := make(Stack, c.Layers)
	for i := range stack {
		at := s.In(fmt.Sprint("layers.", i))
		stack[i] = layer{
			NewNorm(at.In("layer_norm1"), c), NewNorm(at.In("layer_norm2"), c),
			newAttention(at.In("self_attn"), c), NewMLP(at.In("mlp"), c),
		}
	}
	return stack
}

func (s Stack) forward(g *graph.Builder, x graph.Value, mix mixer) stream {
	out := stream{sum: x}
	for _, l := range s {
		out, _, _ = l.forward(g, out, mix, nil)
	}
	return out
}

func (s Stack) split() (early Stack, last layer) { return s[:len(s)-1], s[len(s)-1] }

// Forward runs all layers over x, which is [batch, position, hidden].
func (s Stack) Forward(g *graph.Builder, x graph.Value) graph.Value {
	return s.forward(g, x, attendTogether).total(g)
}

// ForwardRows is Forward for the given positions alone, which spares the last layer the others. It also returns
// the attention that the first of them pays each position in that layer, as a mean over heads.
func (s Stack) ForwardRows(g *graph.Builder, x, positions graph.Value) (rows, attention graph.Value) {
	early, last := s.split()
	in := early.forward(g, x, attendTogether)
	out, query, key := last.forward(g, in, attendTogether, &positions)
	scores := last.attention.firstScores(g, query, key)
	return out.total(g), MeanOverHeads(g, g.Softmax(scores), last.attention.heads)
}

// ForwardApart is two passes at once: over the positions before at, and over the others. They share each matrix
// product, so the runtime packs one copy of the weights for both.
func (s Stack) ForwardApart(g *graph.Builder, x graph.Value, at int) graph.Value {
	return s.forward(g, x, attendApart(at, at)).total(g)
}

// ForwardFirstsApart is ForwardApart for the first position of each pass alone.
func (s Stack) ForwardFirstsApart(g *graph.Builder, x graph.Value, at int) graph.Value {
	early, last := s.split()
	in := early.forward(g, x, attendApart(at, at))
	firsts := g.Ints(0, at)
	out, _, _ := last.forward(g, in, attendApart(1, at), &firsts)
	return out.total(g)
}

// ForwardCausal runs all layers over packed sequences. It also returns the attention that each sequence's last row
// pays each position in the last layer, as a mean over heads.
func (s Stack) ForwardCausal(g *graph.Builder, x graph.Value, p Packing) (rows, attention graph.Value) {
	early, last := s.split()
	in := early.forward(g, x, p.causal)
	out, query, key := last.forward(g, in, p.causal, nil)
	scores := last.attention.firstScores(g, g.Gather(query, 0, p.Last), g.Gather(key, 0, p.Rows))
	scores = g.Add(scores, g.Gather(p.Mask, 0, p.Ends))
	return out.total(g), MeanOverHeads(g, g.Softmax(scores), last.attention.heads)
}
