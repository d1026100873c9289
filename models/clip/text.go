package clip

import (
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Text runs the text tower over packed captions, whose ids and positions are [row]. Each caption's last row is its
// end mark and is pooled, whatever eos_token_id an older config gives. The pass's tokens are [row, hidden].
func (m *Model) Text(s transformer.Scope, ids, positions graph.Value, p transformer.Packing) transformer.Pass {
	g, c := s.Graph, m.towers.Text
	projection := s.Matrix("text_projection.weight", c.Hidden, m.projection)
	s = s.In("text_model")
	words := s.Weight("embeddings.token_embedding.weight", c.Vocabulary, c.Hidden)
	places := s.Weight("embeddings.position_embedding.weight", c.Positions, c.Hidden)
	stack := transformer.NewStack(s.In("encoder"), c.Config)
	norm := transformer.NewNorm(s.In("final_layer_norm"), c.Config)

	x, attention := stack.ForwardCausal(g, g.Add(g.Gather(words, 0, ids), g.Gather(places, 0, positions)), p)
	x = norm.Forward(g, x)
	return transformer.Pass{Embedding: g.MatMul(g.Gather(x, 0, p.Last), projection), Tokens: x, Attention: attention}
}
