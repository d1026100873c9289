package transformer

import (
	"math"

	"github.com/modality-bias-eval/modbias/engine/graph"
)

type attention struct {
	projections   product // query, key and value
	biases        graph.Value
	out           Linear
	heads, hidden int
}

func newAttention(s Scope, c Config) attention {
	return attention{
		s.product(c.Hidden, c.Hidden, false, "q_proj.weight", "k_proj.weight", "v_proj.weight"),
		s.joined("biases", c.Hidden, "q_proj.bias", "k_proj.bias", "v_proj.bias"),
		NewLinear(s.In("out_proj"), c.Hidden, c.Hidden), c.Heads, c.Hidden,
	}
}

// A mixer decides which rows attend to which, and returns what each query gathers.
type mixer func(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value

// together lets every row of an item attend to every other.
func together(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value {
	return g.Attention(query, key, value, a.biases, a.heads)
}

// apart makes two sequences of an item. The second begins at the given row of the queries, and of the keys.
func apart(queryAt, keyAt int) mixer {
	return func(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value {
		part := func(queryFrom, queryTo, from, to int) graph.Value {
			return together(g, a, g.Slice(query, 1, queryFrom, queryTo), g.Slice(key, 1, from, to), g.Slice(value, 1, from, to))
		}
		return g.Concat(1, part(0, queryAt, 0, keyAt), part(queryAt, math.MaxInt32, keyAt, math.MaxInt32))
	}
}

// Packing describes sequences of several lengths that lie end to end in a [row, hidden] tensor. Only attention
// sees them as a rectangle, [sequence, position], so no matrix is multiplied with padding.
type Packing struct {
	Rows   graph.Value // [sequence, position]: the row at each place; any row past a sequence's end
	Places graph.Value // [row]: each row's place in the flattened rectangle
	Last   graph.Value // [sequence, 1]: the last row
	Mask   graph.Value // [sequence, 1, position] in float32: 0, and far below 0 past the end
}

// causal lets each row attend to the earlier ones of its sequence, which keeps the padding out.
func (p Packing) causal(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value {
	mixed := g.CausalAttention(g.Gather(query, 0, p.Rows), g.Gather(key, 0, p.Rows), g.Gather(value, 0, p.Rows), a.biases, a.heads)
	return g.Gather(g.Reshape(mixed, -1, a.hidden), 0, p.Places)
}

// scores is the first query's logits for each key, as [batch, head, key]. They are computed apart because asking
// the fused operator for them turns flash attention off, and in float32 because ties in float16 would change the
// core. The key's bias shifts all of a row's scores alike, so it drops out.
func (a attention) scores(g *graph.Builder, query, key graph.Value) graph.Value {
	size := a.hidden / a.heads
	query = g.Add(g.Slice(query, 1, 0, 1), g.Slice(a.biases, 0, 0, a.hidden))
	query = g.Reshape(g.Cast(query, graph.Float32), 0, a.heads, 1, size)
	key = g.Transpose(g.Reshape(g.Cast(key, graph.Float32), 0, 0, a.heads, size), 0, 2, 3, 1)
	scores := g.Mul(g.MatMul(query, key), g.Constant(float32(1/math.Sqrt(float64(size))), graph.Float32, 1))
	return g.Reshape(scores, 0, 0, -1)
}

// MeanOverHeads reduces float32 attention from [batch, head, position] to [batch, position].
func MeanOverHeads(g *graph.Builder, attention graph.Value, heads int) graph.Value {
	mean := g.Constant(1/float32(heads), graph.Float32, heads, 1)
	return g.Reshape(g.MatMul(g.Transpose(attention, 0, 2, 1), mean), 0, -1)
}
