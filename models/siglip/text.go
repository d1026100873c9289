package siglip

import (
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Text runs the text tower over ids, [batch, position]. It returns the last layer's tokens at the given
// positions, the first of which is pooled, and that position's attention.
func (m *Model) Text(s transformer.Scope, ids, positions graph.Value) transformer.Pass {
	g, c := s.Graph, m.towers.Text
	s = s.In("text_model")
	words := s.Weight("embeddings.token_embedding.weight", c.Vocabulary, c.Hidden)
	places := s.Weight("embeddings.position_embedding.weight", c.Positions, c.Hidden)
	stack := transformer.NewStack(s.In("encoder"), c.Config)
	norm := transformer.NewNorm(s.In("final_layer_norm"), c.Config)
	head := transformer.NewLinear(s.In("head"), c.Hidden, c.Hidden)

	x, attention := stack.ForwardRows(g, g.Add(g.Gather(words, 0, ids), places), positions)
	x = norm.Forward(g, x)
	return transformer.Pass{Embedding: head.Forward(g, g.Slice(x, 1, 0, 1)), Tokens: x, Attention: attention}
}
