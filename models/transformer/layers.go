package transformer

import (
	"fmt"
	"math"

	"github.com/modality-bias-eval/modbias/engine/graph"
)

// Config sizes a tower. Its JSON names are those of transformers.
type Config struct {
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Activation   string  `json:"hidden_act"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

// Check refuses sizes and activations from which no graph can be built.
func (c Config) Check() error {
	if min(c.Hidden, c.Intermediate, c.Layers, c.Heads) < 1 || c.Layers > 1024 || c.Hidden%c.Heads != 0 {
		return fmt.Errorf("%d layers of width %d with %d heads are not a transformer; use the config that came with the weights",
			c.Layers, c.Hidden, c.Heads)
	}
	if c.Activation != "gelu_pytorch_tanh" {
		return fmt.Errorf("hidden_act %q is not supported; use a model with gelu_pytorch_tanh", c.Activation)
	}
	return nil
}

// Linear is x × weight + bias.
type Linear struct{ weight, bias graph.Value }

// NewLinear declares a linear layer.
func NewLinear(s Scope, in, out int) Linear { return Linear{s.matrix(in, out), s.Weight("bias", out)} }

// Forward applies the layer.
func (l Linear) Forward(g *graph.Builder, x graph.Value) graph.Value {
	return g.Add(g.MatMul(x, l.weight), l.bias)
}

// Norm is layer normalisation.
type Norm struct {
	scale, shift graph.Value
	epsilon      float32
}

// NewNorm declares a layer norm.
func NewNorm(s Scope, c Config) Norm {
	return Norm{s.Weight("weight", c.Hidden), s.Weight("bias", c.Hidden), c.Epsilon}
}

// Forward applies the layer.
func (n Norm) Forward(g *graph.Builder, x graph.Value) graph.Value {
	return g.LayerNorm(x, n.scale, n.shift, n.epsilon)
}

// MLP is two linear layers around a GELU.
type MLP struct{ up, down Linear }

// NewMLP declares an MLP.
func NewMLP(s Scope, c Config) MLP {
	return MLP{NewLinear(s.In("fc1"), c.Hidden, c.Intermediate), NewLinear(s.In("fc2"), c.Intermediate, c.Hidden)}
}

// Forward applies the layer.
func (m MLP) Forward(g *graph.Builder, x graph.Value) graph.Value {
	return m.down.Forward(g, g.TanhGELU(g.MatMul(x, m.up.weight), m.up.bias))
}

type attention struct {
	query, key, value, biases graph.Value
	out                       Linear
	heads, hidden             int
}

func newAttention(s Scope, c Config) attention {
	square := func(name string) graph.Value { return s.In(name).matrix(c.Hidden, c.Hidden) }
	return attention{
		square("q_proj"), square("k_proj"), square("v_proj"),
		s.joined("biases", c.Hidden, "q_proj.bias", "k_proj.bias", "v_proj.bias"),
		NewLinear(s.In("out_proj"), c.Hidden, c.Hidden), c.Heads, c.Hidden,
	}
}

// forward lets the rows of from attend to those of to.
func (a attention) forward(g *graph.Builder, from, to graph.Value) (out, query, key graph.Value) {
	query, key = g.MatMul(from, a.query), g.MatMul(to, a.key)
	return a.out.Forward(g, g.Attention(query, key, g.MatMul(to, a.value), a.biases, a.heads)), query, key
}

// firstRow is the attention that the first query pays each key, as [batch, head, key]. It is computed apart
// because asking the fused operator for it turns flash attention off, and in float32 because ties in float16
// would change the core. The key's bias shifts all of a row's scores alike, so it drops out.
func (a attention) firstRow(g *graph.Builder, query, key graph.Value) graph.Value {
	size := a.hidden / a.heads
	query = g.Add(g.Slice(query, 1, 0, 1), g.Slice(a.biases, 0, 0, a.hidden))
	query = g.Reshape(g.Cast(query, graph.Float32), 0, a.heads, 1, size)
	key = g.Transpose(g.Reshape(g.Cast(key, graph.Float32), 0, 0, a.heads, size), 0, 2, 3, 1)
	scores := g.Mul(g.MatMul(query, key), g.Constant(float32(1/math.Sqrt(float64(size))), graph.Float32, 1))
	return g.Softmax(g.Reshape(scores, 0, 0, -1))
}

// MeanOverHeads reduces float32 attention from [batch, head, position] to [batch, position].
func MeanOverHeads(g *graph.Builder, attention graph.Value, heads int) graph.Value {
	mean := g.Constant(1/float32(heads), graph.Float32, heads, 1)
	return g.Reshape(g.MatMul(g.Transpose(attention, 0, 2, 1), mean), 0, -1)
}

type layer struct {
	norm1, norm2 Norm
	attention    attention
	mlp          MLP
}

func (l layer) forward(g *graph.Builder, x graph.Value) graph.Value {
	normed := l.norm1.Forward(g, x)
	attended, _, _ := l.attention.forward(g, normed, normed)
	return l.feed(g, g.Add(x, attended))
}

func (l layer) feed(g *graph.Builder, x graph.Value) graph.Value {
	return g.Add(x, l.mlp.Forward(g, l.norm2.Forward(g, x)))
}

// Stack is a tower's pre-norm layers.
type Stack []layer

// NewStack declares the layers.
func NewStack(s Scope, c Config) Stack {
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

// Forward runs all layers over x, which is [batch, position, hidden].
func (s Stack) Forward(g *graph.Builder, x graph.Value) graph.Value {
	for _, l := range s {
		x = l.forward(g, x)
	}
	return x
}

// ForwardRows is Forward for the given positions alone, which spares the last layer the others. It also returns
// the attention that the first of them pays each position in that layer, as a mean over heads.
func (s Stack) ForwardRows(g *graph.Builder, x, positions graph.Value) (rows, attention graph.Value) {
	x = s[:len(s)-1].Forward(g, x)
	last := s[len(s)-1]
	normed := last.norm1.Forward(g, x)
	attended, query, key := last.attention.forward(g, g.Gather(normed, 1, positions), normed)
	rows = last.feed(g, g.Add(g.Gather(x, 1, positions), attended))
	return rows, MeanOverHeads(g, last.attention.firstRow(g, query, key), last.attention.heads)
}

// Pass is what one run of a tower gives.
type Pass struct {
	Embedding graph.Value // [batch, 1, width]
	Tokens    graph.Value // [batch, position, hidden], after the last norm
	Attention graph.Value // [batch, position] in float32: from the pooling query, as a mean over heads
}
