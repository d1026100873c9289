package clip

import (
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// places reads the position embeddings, the class token's first.
func (m *Model) places(s transformer.Scope) func() []float32 {
	c := m.towers.Vision
	return s.Tensor("vision_model.embeddings.position_embedding.weight", 1+c.Patches(), c.Hidden)
}

// Patches embeds uint8 pixels, [batch, height, width, 3], as [batch, patch, hidden], position embeddings included.
func (m *Model) Patches(s transformer.Scope, pixels graph.Value) graph.Value {
	c, all := m.towers.Vision, m.places(s)
	places := s.Derived("patch places", []int{c.Patches(), c.Hidden}, func() []float32 { return all()[c.Hidden:] })
	return s.Graph.Add(m.processor.Embed(s.In("vision_model.embeddings"), c, pixels), places)
}

type visionTower struct {
	class, zero, projection graph.Value
	before, after           transformer.Norm
	stack                   transformer.Stack
}

func (m *Model) visionTower(s transformer.Scope) visionTower {
	c, in := m.towers.Vision.Config, s.In("vision_model")
	class, places := in.Tensor("embeddings.class_embedding", c.Hidden), m.places(s)
	return visionTower{
		class: s.Derived("class token", []int{c.Hidden}, func() []float32 {
			token := class()
			for i, v := range places()[:c.Hidden] {
				token[i] += v
			}
			return token
		}),
		zero:       s.Graph.Constant(0, s.Type, 1),
		projection: s.Matrix("visual_projection.weight", c.Hidden, m.projection),
		before:     transformer.NewNorm(in.In("pre_layrnorm"), c), // so spelt in the checkpoints
		after:      transformer.NewNorm(in.In("post_layernorm"), c),
		stack:      transformer.NewStack(in.In("encoder"), c),
	}
}

// withClass puts the class token in front. A zeroed patch gives it the batch's size, without a Shape node.
func (t visionTower) withClass(g *graph.Builder, patches graph.Value) graph.Value {
	return g.Concat(1, g.Add(g.Mul(g.Slice(patches, 1, 0, 1), t.zero), t.class), patches)
}

// Vision runs the vision tower over all embedded patches. The pass's tokens and attention leave the class token out.
func (m *Model) Vision(s transformer.Scope, patches graph.Value) transformer.Pass {
	g, t := s.Graph, m.visionTower(s)
	all := make([]int, 1+m.towers.Vision.Patches())
	for i := range all {
		all[i] = i
	}
	x, attention := t.stack.ForwardRows(g, t.before.Forward(g, t.withClass(g, patches)), g.Ints(all...))
	x = t.after.Forward(g, x)
	return transformer.Pass{
		Embedding: g.MatMul(g.Slice(x, 1, 0, 1), t.projection),
		Tokens:    g.Slice(x, 1, 1, len(all)), Attention: g.Slice(attention, 1, 1, len(all)),
	}
}

// Masked gives two embeddings: of the patches before at, and of the others.
func (m *Model) Masked(s transformer.Scope, patches graph.Value, at int) (first, second graph.Value) {
	g, t := s.Graph, m.visionTower(s)
	x := g.Concat(1, t.withClass(g, g.Slice(patches, 1, 0, at)), t.withClass(g, g.Slice(patches, 1, at, m.towers.Vision.Patches())))
	x = t.stack.ForwardFirstsApart(g, t.before.Forward(g, x), 1+at)
	x = g.MatMul(t.after.Forward(g, x), t.projection)
	return g.Slice(x, 1, 0, 1), g.Slice(x, 1, 1, 2)
}
