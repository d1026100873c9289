package clip

import (
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// TextLayout packs captions end to end: attention is causal, so they need no padding.
func (m *Model) TextLayout() transformer.Layout {
	return transformer.Packed{Config: m.towers.Text, Tower: m.Text}
}

// Text runs the text tower over packed captions, whose ids and positions are [row]. Each caption's last row is its
// end mark and is pooled, whatever eos_token_id an older config gives. The pass's tokens are [row, hidden].
func (m *Model) Text(s transformer.Scope, ids, positions graph.Value, p transformer.Packing) transformer.Pass {
	g := s.Graph
	c := m.towers.Text
	projection := s.Matrix("text_projection.weight", c.Hidden, m.projection)
	s = s.In("text_model")
	words := s.Weight("embeddings.token_embedding.weight", c.Vocabulary, c.Hidden)
	places := s.Weight("embeddings.position_embedding.weight", c.Positions, c.Hidden)
	stack := transformer.NewStack(s.In("encoder"), c.Config)
	norm := transformer.NewNorm(s.In("final_layer_norm"), c.Config)

	x := g.Add(g.Gather(words, 0, ids), g.Gather(places, 0, positions))
	x, attention := stack.ForwardCausal(g, x, p)
	x = norm.Forward(g, x)
	pooled := g.Gather(x, 0, p.Last)
	return transformer.Pass{Embedding: g.MatMul(pooled, projection), Tokens: x, Attention: attention}
}
