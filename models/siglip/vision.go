package siglip

import (
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Patches embeds uint8 pixels, [batch, height, width, 3], as [batch, patch, hidden], position embeddings included.
// The convolution is a matrix product here, which spares CUDA the need for cuDNN.
func (m *Model) Patches(s transformer.Scope, pixels graph.Value) graph.Value {
	g, c := s.Graph, m.vision
	s = s.In("vision_model.embeddings")
	side, area := c.side(), c.Patch*c.Patch
	scale, shift := m.processor.affine()
	perChannel := func(name string, values [3]float32) graph.Value {
		return s.Derived(name, []int{3 * area}, func() []float32 { return slices.Repeat(values[:], area) })
	}
	kernel := s.Tensor("patch_embedding.weight", c.Hidden, 3, c.Patch, c.Patch)
	matrix := s.Derived("patch_embedding.weight", []int{3 * area, c.Hidden}, func() (channelsLast []float32) {
		for filter := range slices.Chunk(kernel(), 3*area) {
			channelsLast = append(channelsLast, transformer.Transpose(filter, 3, area)...)
		}
		return transformer.Transpose(channelsLast, c.Hidden, 3*area)
	})

	x := g.Reshape(g.Cast(pixels, s.Type), 0, side, c.Patch, side, 3*c.Patch)
	x = g.Reshape(g.Transpose(x, 0, 1, 3, 2, 4), 0, side*side, 3*area)
	x = g.Add(g.Mul(x, perChannel("scale", scale)), perChannel("shift", shift))
	x = g.Add(g.MatMul(x, matrix), s.Weight("patch_embedding.bias", c.Hidden))
	return g.Add(x, s.Weight("position_embedding.weight", side*side, c.Hidden))
}

// affine gives the processor's rescaling and normalisation as pixel × scale + shift.
func (p processorConfig) affine() (scale, shift [3]float32) {
	for i := range 3 {
		if scale[i] = 1; p.Rescale {
			scale[i] = p.Factor
		}
		if p.Normalize {
			scale[i], shift[i] = scale[i]/p.Deviation[i], -p.Mean[i]/p.Deviation[i]
		}
	}
	return scale, shift
}

// Vision runs the vision tower over any number of embedded patches.
func (m *Model) Vision(s transformer.Scope, patches graph.Value) transformer.Pass {
	g, c := s.Graph, m.vision.Config
	s = s.In("vision_model")
	x := transformer.NewStack(s.In("encoder"), c).Forward(g, patches)
	x = transformer.NewNorm(s.In("post_layernorm"), c).Forward(g, x)
	embedding, attention := newPooling(s.In("head"), c).forward(g, x)
	return transformer.Pass{Embedding: embedding, Tokens: x, Attention: transformer.MeanOverHeads(g, attention, c.Heads)}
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
	byHead := g.Transpose(g.MatMul(g.Cast(attention, x.Type()), x), 1, 0, 2)
	values := g.Reshape(g.Transpose(g.MatMul(byHead, p.value), 1, 0, 2), 0, 1, -1)
	x = p.out.Forward(g, g.Add(values, p.valueBias))
	return g.Add(x, p.mlp.Forward(g, p.norm.Forward(g, x))), attention
}
