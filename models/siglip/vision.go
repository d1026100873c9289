package siglip

import (
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Patches embeds uint8 pixels, [batch, height, width, 3], as [batch, patch, hidden], position embeddings included.
func (m *Model) Patches(s transformer.Scope, pixels graph.Value) graph.Value {
	g, c := s.Graph, m.towers.Vision
	s = s.In("vision_model.embeddings")
	x := g.Add(m.processor.Embed(s, c, pixels), s.Weight("patch_embedding.bias", c.Hidden))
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
	return visionTower{transformer.NewStack(s.In("encoder"), c), transformer.NewNorm(s.In("post_layernorm"), c), newPooling(s.In("head"), c)}
}

// Vision runs the vision tower over any number of embedded patches.
func (m *Model) Vision(s transformer.Scope, patches graph.Value) transformer.Pass {
	g, t := s.Graph, m.visionTower(s)
	x := t.norm.Forward(g, t.stack.Forward(g, patches))
	embedding, attention := t.head.forward(g, x)
	return transformer.Pass{Embedding: embedding, Tokens: x, Attention: transformer.MeanOverHeads(g, attention, m.towers.Vision.Heads)}
}

// Masked gives two embeddings: of the patches before at, and of the others.
func (m *Model) Masked(s transformer.Scope, patches graph.Value, at int) (first, second graph.Value) {
	g, t := s.Graph, m.visionTower(s)
	x := t.norm.Forward(g, t.stack.ForwardApart(g, patches, at))
	first, _ = t.head.forward(g, g.Slice(x, 1, 0, at))
	second, _ = t.head.forward(g, g.Slice(x, 1, at, m.towers.Vision.Patches()))
	return first, second
}

// pooling is the head in which one learned query attends to the patches. As the query is constant, it is folded
// into the key's weights, and values are projected after they are averaged: one row for each head, not each patch.
type pooling struct {
	scorer, value, valueBias graph.Value
	out                      transformer.Linear
	norm                     transformer.Norm
	mlp                      transformer.MLP
}

func newPooling(s transformer.Scope, c transformer.Config) pooling {
	d, size := c.Hidden, c.Hidden/c.Heads
	probe := s.Tensor("probe", 1, 1, d)
	weights, biases := s.Tensor("attention.in_proj_weight", 3*d, d), s.Tensor("attention.in_proj_bias", 3*d)
	exact := s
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
	attention = g.Softmax(g.Transpose(g.MatMul(g.Cast(x, graph.Float32), p.scorer), 0, 2, 1))
	// Each item has products of its own, so that the batch's size does not show in the rounding.
	byHead := g.Reshape(g.MatMul(g.Cast(attention, x.Type()), x), 0, 0, 1, -1)
	values := g.Reshape(g.MatMul(byHead, p.value), 0, 1, -1)
	x = p.out.Forward(g, g.Add(values, p.valueBias))
	return g.Add(x, p.mlp.Forward(g, p.norm.Forward(g, x))), attention
}
