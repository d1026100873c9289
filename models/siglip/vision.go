package siglip

import (
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// ClassTokens is 0: the tower sees only patches, and a head pools them.
func (m *Model) ClassTokens() int { return 0 }

// Patches embeds uint8 pixels, [batch, height, width, 3], as [batch, patch, hidden], position embeddings included.
func (m *Model) Patches(s transformer.Scope, pixels graph.Value) graph.Value {
	g := s.Graph
	c := m.towers.Vision
	s = s.In("vision_model.embeddings")
	x := m.processor.Embed(s, c, pixels)
	x = g.Add(x, s.Weight("patch_embedding.bias", c.Hidden))
	return g.Add(x, s.Weight("position_embedding.weight", c.Patches(), c.Hidden))
}

type visionTower struct {
	stack transformer.Stack
	norm  transformer.Norm
	head  pooling
}

func (m *Model) visionTower(s transformer.Scope) visionTower {
	c := m.towers.Vision.Config
	s = s.In("vision_model")
	return visionTower{
		stack: transformer.NewStack(s.In("encoder"), c),
		norm:  transformer.NewNorm(s.In("post_layernorm"), c),
		head:  newPooling(s.In("head"), c),
	}
}

// Early runs only the early layers.
func (m *Model) Early(s transformer.Scope, patches graph.Value) graph.Value {
	c := m.towers.Vision.Config
	c.Layers = transformer.EarlyLayers(m.towers.Vision)
	stack := transformer.NewStack(s.In("vision_model.encoder"), c)
	return stack.Forward(s.Graph, patches)
}

// Vision runs the vision tower over any number of embedded patches. It also gives their tokens after the early layers.
func (m *Model) Vision(s transformer.Scope, patches graph.Value) (pass transformer.Pass, early graph.Value) {
	g := s.Graph
	t := m.visionTower(s)
	depth := transformer.EarlyLayers(m.towers.Vision)
	early = t.stack[:depth].Forward(g, patches)
	x := t.stack[depth:].Forward(g, early)
	x = t.norm.Forward(g, x)
	embedding, byHead := t.head.forward(g, x)
	attention := transformer.MeanOverHeads(g, byHead, m.towers.Vision.Heads)
	return transformer.Pass{Embedding: embedding, Tokens: x, Attention: attention}, early
}

// Masked gives two embeddings: of the patches before at, and of the others.
func (m *Model) Masked(s transformer.Scope, patches graph.Value, at int) (first, second graph.Value) {
	g := s.Graph
	t := m.visionTower(s)
	x := t.stack.ForwardApart(g, patches, at)
	x = t.norm.Forward(g, x)
	first, _ = t.head.forward(g, g.Slice(x, 1, 0, at))
	second, _ = t.head.forward(g, g.Slice(x, 1, at, m.towers.Vision.Patches()))
	return first, second
}

// Pool runs only the head, over any number of the last layer's tokens.
func (m *Model) Pool(s transformer.Scope, tokens graph.Value) graph.Value {
	embedding, _ := m.visionTower(s).head.forward(s.Graph, tokens)
	return embedding
}

// pooling is the head in which one learned query attends to the patches. Two rearrangements make it cheap. The query
// is the same for every image, so it is multiplied into the key's weights beforehand. And the patches are averaged
// before the value's weights are applied, so those multiply one row for each head and not one for each patch.
type pooling struct {
	scorer, value, valueBias graph.Value
	out                      transformer.Linear
	norm                     transformer.Norm
	mlp                      transformer.MLP
}

func newPooling(s transformer.Scope, c transformer.Config) pooling {
	d := c.Hidden
	size := d / c.Heads
	probe := s.Tensor("probe", 1, 1, d)
	weights := s.Tensor("attention.in_proj_weight", 3*d, d)
	biases := s.Tensor("attention.in_proj_bias", 3*d)
	exact := s // the scores pick the core, which ties in fp16 would change
	exact.Type = graph.Float32
	return pooling{
		scorer: exact.Derived("scorer", []int{d, c.Heads}, func() []float32 { return foldQuery(probe(), weights(), biases(), c.Heads) }),
		value: s.Derived("value", []int{c.Heads, d, size}, func() (byHead []float32) {
			for head := range slices.Chunk(weights()[2*d*d:], size*d) {
				byHead = append(byHead, transformer.Transpose(head, size, d)...)
			}
			return byHead
		}),
		valueBias: s.Derived("value_bias", []int{d}, func() []float32 { return biases()[2*d:] }),
		out:       transformer.NewLinear(s.In("attention.out_proj"), d, d),
		norm:      transformer.NewNorm(s.In("layernorm"), c),
		mlp:       transformer.NewMLP(s.In("mlp"), c),
	}
}

// foldQuery returns the [hidden, head] matrix that gives a patch's attention scores.
// weights and biases hold the query's projection first and the key's second.
func foldQuery(probe, weights, biases []float32, heads int) []float32 {
	d := len(probe)
	size := d / heads
	scorer := make([]float32, d*heads)
	for row := range d {
		query := float64(biases[row])
		for i, p := range probe {
			query += float64(weights[row*d+i]) * float64(p)
		}
		query /= math.Sqrt(float64(size))
		for i, key := range weights[(d+row)*d:][:d] {
			scorer[i*heads+row/size] += float32(query * float64(key))
		}
	}
	return scorer
}

func (p pooling) forward(g *graph.Builder, x graph.Value) (embedding, attention graph.Value) {
	scores := g.MatMul(g.Cast(x, graph.Float32), p.scorer)
	attention = g.Softmax(g.Transpose(scores, 0, 2, 1))
	averaged := g.MatMul(g.Cast(attention, x.Type()), x)
	// Each item has products of its own, so that the batch's size does not show in the rounding.
	averaged = g.Reshape(averaged, 0, 0, 1, -1)
	values := g.Reshape(g.MatMul(averaged, p.value), 0, 1, -1)
	x = p.out.Forward(g, g.Add(values, p.valueBias))
	normed := p.norm.Forward(g, x)
	return g.Add(x, p.mlp.Forward(g, normed)), attention
}
