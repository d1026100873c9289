package siglip

import (
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// TextLayout pads captions to the full length, as in training: the tower attends to the padding.
func (m *Model) TextLayout() transformer.Layout {
	return transformer.Padded{Config: m.towers.Text, Tower: m.Text}
}

// Text runs the text tower over ids, [batch, position]. It returns the last layer's tokens at the given
// positions, the first of which is pooled, and that position's attention.
func (m *Model) Text(s transformer.Scope, ids, positions graph.Value) transformer.Pass {
	g := s.Graph
	c := m.towers.Text
	s = s.In("text_model")
	words := s.Weight("embeddings.token_embedding.weight", c.Vocabulary, c.Hidden)
	places := s.Weight("embeddings.position_embedding.weight", c.Positions, c.Hidden)
	stack := transformer.NewStack(s.In("encoder"), c.Config)
	norm := transformer.NewNorm(s.In("final_layer_norm"), c.Config)
	head := transformer.NewLinear(s.In("head"), c.Hidden, c.Hidden)

	x := g.Add(g.Gather(words, 0, ids), places)
	x, attention := stack.ForwardRows(g, x, positions)
	x = norm.Forward(g, x)
	pooled := g.Slice(x, 1, 0, 1)
	return transformer.Pass{Embedding: head.Forward(g, pooled), Tokens: x, Attention: attention}
}
