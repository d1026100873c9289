package transformer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	if activations[c.Activation] == nil {
		return fmt.Errorf("hidden_act %q is not supported; use a model with one of %s",
			c.Activation, strings.Join(slices.Sorted(maps.Keys(activations)), ", "))
	}
	return nil
}

var activations = map[string]func(g *graph.Builder, x, bias graph.Value) graph.Value{
	"gelu": (*graph.Builder).GELU, "quick_gelu": (*graph.Builder).QuickGELU,
	"gelu_pytorch_tanh": (*graph.Builder).TanhGELU, "gelu_new": (*graph.Builder).TanhGELU,
}

func isTanhGELU(activation string) bool {
	return activation == "gelu_pytorch_tanh" || activation == "gelu_new"
}

// Linear is x × weight + bias.
type Linear struct {
	weight product
	bias   graph.Value
}

// NewLinear declares a linear layer.
func NewLinear(s Scope, in, out int) Linear {
	return Linear{s.product(in, out, "weight"), s.Weight("bias", out)}
}

// Forward applies the layer.
func (l Linear) Forward(g *graph.Builder, x graph.Value) graph.Value { return l.term(g, x).total(g) }

func (l Linear) term(g *graph.Builder, x graph.Value) *term {
	return &term{l.weight.of(g, x)(0), l.bias}
}

// Norm is layer normalisation.
type Norm struct {
	scale, shift graph.Value
	epsilon      float32
	fused        bool // with the sum before it
	own          bool // by modbias's operators
}

// NewNorm declares a layer norm.
func NewNorm(s Scope, c Config) Norm {
	return Norm{s.Weight("weight", c.Hidden), s.Weight("bias", c.Hidden), c.Epsilon, s.Flash, s.Ranges != nil}
}

// Forward applies the layer.
func (n Norm) Forward(g *graph.Builder, x graph.Value) graph.Value {
	if n.own {
		return g.OwnLayerNorm(x, n.scale, n.shift, n.epsilon)
	}
	return g.LayerNorm(x, n.scale, n.shift, n.epsilon)
}

// MLP is two linear layers around a GELU.
type MLP struct {
	up, down   Linear
	activation string
}

// NewMLP declares an MLP.
func NewMLP(s Scope, c Config) MLP {
	up := NewLinear(s.In("fc1"), c.Hidden, c.Intermediate)
	down := NewLinear(s.In("fc2"), c.Intermediate, c.Hidden)
	return MLP{up, down, cmp.Or(c.Activation, "gelu_pytorch_tanh")}
}

// Forward applies the layer.
func (m MLP) Forward(g *graph.Builder, x graph.Value) graph.Value { return m.term(g, x).total(g) }

func (m MLP) term(g *graph.Builder, x graph.Value) *term {
	up := m.up.term(g, x)
	if down, rounded := m.down.weight.(*quantised); rounded && isTanhGELU(m.activation) {
		return &term{down.ofGELU(g, *up), m.down.bias}
	}
	x = activations[m.activation](g, up.product, up.bias) // the activation adds the bias itself, in one fused step
	return m.down.term(g, x)
}

// Pass is what one run of a tower gives.
type Pass struct {
	Embedding graph.Value // [batch, 1, width]
	Tokens    graph.Value // [batch, position, hidden], after the last norm
	Attention graph.Value // [batch, position] in float32: from the pooling query, as a mean over heads
}
