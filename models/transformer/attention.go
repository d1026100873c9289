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
	fused, flash  bool
	own           bool
}

func newAttention(s Scope, c Config) attention {
	return attention{
		projections: s.product(c.Hidden, c.Hidden, "q_proj.weight", "k_proj.weight", "v_proj.weight"),
		biases:      s.joined("biases", c.Hidden, "q_proj.bias", "k_proj.bias", "v_proj.bias"),
		out:         NewLinear(s.In("out_proj"), c.Hidden, c.Hidden),
		heads:       c.Heads,
		hidden:      c.Hidden,
		fused:       !s.Unfused && !s.Flash,
		flash:       s.Flash,
		own:         s.Ranges != nil,
	}
}

// A mixer decides which rows attend to which, and returns what each query gathers.
type mixer func(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value

// attendTogether lets every row of an item attend to every other.
func attendTogether(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value {
	if a.own {
		return g.OwnAttention(query, key, value, a.biases, a.heads, 0, 0)
	}
	if a.fused {
		return g.Attention(query, key, value, a.biases, a.heads)
	}
	return a.attend(g, query, key, value, nil)
}

// attend is attention over [batch, position, hidden], by operators that take no biases. causalMask, unless nil, keeps
// each position from seeing later ones.
func (a attention) attend(g *graph.Builder, query, key, value graph.Value, causalMask *graph.Value) graph.Value {
	var mixed graph.Value
	if a.flash {
		mixed = g.FlashAttention(a.biased(g, query), key, value, a.heads, causalMask != nil)
	} else {
		mixed = a.mixPlainly(g, query, key, value, causalMask)
	}
	// A row of attention sums to 1, so the value's bias can wait until here.
	valueBias := g.Slice(a.biases, 0, 2*a.hidden, 3*a.hidden)
	return g.Add(mixed, valueBias)
}

// mixPlainly needs only operators that every runtime has. mask, unless nil, is added to the scores.
func (a attention) mixPlainly(g *graph.Builder, query, key, value graph.Value, mask *graph.Value) graph.Value {
	scores := a.scores(g, query, key)
	if mask != nil {
		scores = g.Add(scores, g.Cast(*mask, scores.Type()))
	}
	mixed := g.MatMul(g.Softmax(scores), a.byHead(g, value, 0, 2, 1, 3))
	mixed = g.Transpose(mixed, 0, 2, 1, 3)
	return g.Reshape(mixed, 0, 0, -1)
}

// biased adds the query's bias. The key's would shift all of a row's scores alike, so it drops out.
func (a attention) biased(g *graph.Builder, query graph.Value) graph.Value {
	bias := g.Cast(g.Slice(a.biases, 0, 0, a.hidden), query.Type())
	return g.Add(query, bias)
}

// byHead splits x into [batch, position, head, width], and then puts those axes in the given order.
func (a attention) byHead(g *graph.Builder, x graph.Value, axes ...int) graph.Value {
	return g.Transpose(g.Reshape(x, 0, 0, a.heads, -1), axes...)
}

// scores gives the logits, [batch, head, query, key].
func (a attention) scores(g *graph.Builder, query, key graph.Value) graph.Value {
	scale := g.Constant(float32(1/math.Sqrt(float64(a.hidden/a.heads))), query.Type(), 1)
	query = g.Mul(a.biased(g, query), scale)
	return g.MatMul(a.byHead(g, query, 0, 2, 1, 3), a.byHead(g, key, 0, 2, 3, 1))
}

// attendApart treats an item as two sequences that do not see each other. The second begins at row queryAt of the
// queries, and at row keyAt of the keys and values.
func attendApart(queryAt, keyAt int) mixer {
	return func(g *graph.Builder, a attention, query, key, value graph.Value) graph.Value {
		if a.own {
			return g.OwnAttention(query, key, value, a.biases, a.heads, queryAt, keyAt)
		}
		part := func(queryFrom, queryTo, from, to int) graph.Value {
			queries := g.Slice(query, 1, queryFrom, queryTo)
			keys := g.Slice(key, 1, from, to)
			values := g.Slice(value, 1, from, to)
			return attendTogether(g, a, queries, keys, values)
		}
		const end = math.MaxInt32
		first := part(0, queryAt, 0, keyAt)
		second := part(queryAt, end, keyAt, end)
		return g.Concat(1, first, second)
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
	query = g.Gather(query, 0, p.Rows)
	key = g.Gather(key, 0, p.Rows)
	value = g.Gather(value, 0, p.Rows)
	mixed := a.attend(g, query, key, value, &p.Mask)
	return g.Gather(g.Reshape(mixed, -1, a.hidden), 0, p.Places)
}

// firstScores is the first query's logits for each key, as [batch, head, key]. They are computed apart, and in
// float32, because ties in float16 would change the core.
func (a attention) firstScores(g *graph.Builder, query, key graph.Value) graph.Value {
	first := g.Cast(g.Slice(query, 1, 0, 1), graph.Float32)
	scores := a.scores(g, first, g.Cast(key, graph.Float32))
	return g.Reshape(scores, 0, 0, -1)
}

// MeanOverHeads reduces float32 attention from [batch, head, position] to [batch, position].
func MeanOverHeads(g *graph.Builder, attention graph.Value, heads int) graph.Value {
	mean := g.Constant(1/float32(heads), graph.Float32, heads, 1)
	headsLast := g.Transpose(attention, 0, 2, 1)
	return g.Reshape(g.MatMul(headsLast, mean), 0, -1)
}
