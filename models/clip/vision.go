package clip

import (
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// ClassTokens is 1: the tower puts a learned token before the patches, and takes the embedding from it.
func (m *Model) ClassTokens() int { return 1 }

// places reads the position embeddings, the class token's first.
func (m *Model) places(s transformer.Scope) func() []float32 {
	c := m.towers.Vision
	return s.Tensor("vision_model.embeddings.position_embedding.weight", 1+c.Patches(), c.Hidden)
}

// Patches embeds uint8 pixels, [batch, height, width, 3], as [batch, patch, hidden], position embeddings included.
func (m *Model) Patches(s transformer.Scope, pixels graph.Value) graph.Value {
	c := m.towers.Vision
	all := m.places(s)
	places := s.Derived("patch places", []int{c.Patches(), c.Hidden}, func() []float32 { return all()[c.Hidden:] })
	x := m.processor.Embed(s.In("vision_model.embeddings"), c, pixels)
	return s.Graph.Add(x, places)
}

type visionTower struct {
	class, zero, projection graph.Value
	before, after           transformer.Norm
	stack                   transformer.Stack
}

// visionTower declares the tower with its first so many layers.
func (m *Model) visionTower(s transformer.Scope, layers int) visionTower {
	c := m.towers.Vision.Config
	c.Layers = layers
	in := s.In("vision_model")
	class := in.Tensor("embeddings.class_embedding", c.Hidden)
	places := m.places(s)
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

// withClass puts the class token in front of each item's patches. To repeat it for the batch without a Shape node,
// which CUDA would hand to the CPU, it is added to one zeroed patch of each item.
func (t visionTower) withClass(g *graph.Builder, patches graph.Value) graph.Value {
	zeros := g.Mul(g.Slice(patches, 1, 0, 1), t.zero)
	class := g.Add(zeros, t.class)
	return g.Concat(1, class, patches)
}

// withoutClass takes the class token out of the tower's rows, or out of the attention to them.
func (m *Model) withoutClass(g *graph.Builder, x graph.Value) graph.Value {
	return g.Slice(x, 1, 1, 1+m.towers.Vision.Patches())
}

// Early runs only the early layers, and leaves the class token out of what it gives.
func (m *Model) Early(s transformer.Scope, patches graph.Value) graph.Value {
	g := s.Graph
	t := m.visionTower(s, transformer.EarlyLayers(m.towers.Vision))
	x := t.before.Forward(g, t.withClass(g, patches))
	return m.withoutClass(g, t.stack.Forward(g, x))
}

// Vision runs the vision tower over all embedded patches. It also gives their tokens after the early layers. Tokens
// and attention leave the class token out.
func (m *Model) Vision(s transformer.Scope, patches graph.Value) (pass transformer.Pass, early graph.Value) {
	g := s.Graph
	c := m.towers.Vision
	t := m.visionTower(s, c.Layers)
	all := make([]int, 1+c.Patches())
	for i := range all {
		all[i] = i
	}
	x := t.before.Forward(g, t.withClass(g, patches))
	// The last layer must be left for ForwardRows, which gives its attention.
	depth := min(transformer.EarlyLayers(c), c.Layers-1)
	early = t.stack[:depth].Forward(g, x)
	x, attention := t.stack[depth:].ForwardRows(g, early, g.Ints(all...))
	if c.Layers == 1 { // the early layer is that last one
		early = x
	}
	x = t.after.Forward(g, x)
	pass = transformer.Pass{
		Embedding: g.MatMul(g.Slice(x, 1, 0, 1), t.projection),
		Tokens:    m.withoutClass(g, x),
		Attention: m.withoutClass(g, attention),
	}
	return pass, m.withoutClass(g, early)
}

// Masked gives two embeddings: of the patches before at, and of the others.
func (m *Model) Masked(s transformer.Scope, patches graph.Value, at int) (first, second graph.Value) {
	g := s.Graph
	t := m.visionTower(s, m.towers.Vision.Layers)
	first = t.withClass(g, g.Slice(patches, 1, 0, at))
	second = t.withClass(g, g.Slice(patches, 1, at, m.towers.Vision.Patches()))
	x := t.before.Forward(g, g.Concat(1, first, second))
	x = t.stack.ForwardFirstsApart(g, x, 1+at)
	x = t.after.Forward(g, x)
	x = g.MatMul(x, t.projection)
	return g.Slice(x, 1, 0, 1), g.Slice(x, 1, 1, 2)
}
