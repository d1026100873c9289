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
	fused         bool
}

func newAttention(s Scope, c Config) attention {
	return attention{
		s.product(c.Hidden, c.Hidden, false, "q_proj.weight", "k_proj.weight", "v_proj.weight"),
		s.joined("biases", c.Hidden, "q_proj.bias", "k_proj.bias", "v_proj.bias"),
		NewLinear(s.In("out_proj"), c.Hidden, c.Hidden), c.Heads, c.Hidden, !s.Unfused,
	}
}

// A mixer decides which rows attend to which, and returns what each query gathers.
type mixer func(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value

// together lets every row of an item attend to every other.
func together(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value {
	if a.fused {
		return g.Attention(query, key, value, a.biases, a.heads)
	}
	return a.attend(g, query, key, value, nil)
}

// attend is attention in plain operators, over [batch, position, hidden]. mask, unless nil, is added to the scores.
func (a attention) attend(g *graph.Builder, query, key, value graph.Value, mask *graph.Value) graph.Value {
	scores := a.scores(g, query, key)
	if mask != nil {
		scores = g.Add(scores, g.Cast(*mask, scores.Type()))
	}
	mixed := g.Transpose(g.MatMul(g.Softmax(scores), a.byHead(g, value, 0, 2, 1, 3)), 0, 2, 1, 3)
	// A row of attention sums to 1, so the value's bias can wait until here.
	return g.Add(g.Reshape(mixed, 0, 0, -1), g.Slice(a.biases, 0, 2*a.hidden, 3*a.hidden))
}

func (a attention) byHead(g *graph.Builder, x graph.Value, axes ...int) graph.Value {
	return g.Transpose(g.Reshape(x, 0, 0, a.heads, -1), axes...)
}

// scores gives the logits, [batch, head, query, key]. The key's bias shifts all of a row's alike, so it drops out.
func (a attention) scores(g *graph.Builder, query, key graph.Value) graph.Value {
	bias := g.Cast(g.Slice(a.biases, 0, 0, a.hidden), query.Type())
	scale := g.Constant(float32(1/math.Sqrt(float64(a.hidden/a.heads))), query.Type(), 1)
	return g.MatMul(a.byHead(g, g.Mul(g.Add(query, bias), scale), 0, 2, 1, 3), a.byHead(g, key, 0, 2, 3, 1))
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
	Ends   graph.Value // [sequence, 1]: the last position
	Mask   graph.Value // [position, position] in float32: 0, and far below 0 for a later position
}

// causal lets each row attend to the earlier ones of its sequence, which keeps the padding out.
func (p Packing) causal(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value {
	mixed := a.attend(g, g.Gather(query, 0, p.Rows), g.Gather(key, 0, p.Rows), g.Gather(value, 0, p.Rows), &p.Mask)
	return g.Gather(g.Reshape(mixed, -1, a.hidden), 0, p.Places)
}

// firstScores is the first query's logits for each key, as [batch, head, key]. They are computed apart, and in
// float32, because ties in float16 would change the core.
func (a attention) firstScores(g *graph.Builder, query, key graph.Value) graph.Value {
	return g.Reshape(a.scores(g, g.Cast(g.Slice(query, 1, 0, 1), graph.Float32), g.Cast(key, graph.Float32)), 0, 0, -1)
}

// MeanOverHeads reduces float32 attention from [batch, head, position] to [batch, position].
func MeanOverHeads(g *graph.Builder, attention graph.Value, heads int) graph.Value {
	mean := g.Constant(1/float32(heads), graph.Float32, heads, 1)
	return g.Reshape(g.MatMul(g.Transpose(attention, 0, 2, 1), mean), 0, -1)
}
