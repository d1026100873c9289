package models

import (
	"errors"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// A pooler is an architecture whose image embedding comes from a head that attends to the last layer's tokens.
type pooler interface {
	// Pool gives the embedding of any number of those tokens, [batch, token, hidden].
	Pool(s transformer.Scope, tokens graph.Value) graph.Value
}

// CanMaskAtHead says why HeadEncoder would refuse the model, or is nil.
func (m *Model) CanMaskAtHead() error {
	if _, ok := m.architecture.(pooler); !ok {
		return errors.New("--masking head needs a model with a pooling head, as SigLIP has and CLIP has not; use --masking full")
	}
	return nil
}

// HeadEncoder is Encoder, but hides an image's patches only from the pooling head. That spares the two masked passes,
// which cost as much as the whole one. The tokens that the head sees have still looked at the hidden patches, so Core
// and Rest are more alike than with full masking. Captions are masked in full.
func (m *Model) HeadEncoder(r *engine.Runtime) (*Encoder, error) {
	if err := m.CanMaskAtHead(); err != nil {
		return nil, err
	}
	e := m.Encoder(r)
	e.atHead = true
	return e, nil
}

// maskAtHead pools the tokens before at, and the others.
func (m *Model) maskAtHead(s transformer.Scope, tokens graph.Value, at int) (first, second graph.Value) {
	g := s.Graph
	head := m.architecture.(pooler)
	first = head.Pool(s, g.Slice(tokens, 1, 0, at))
	second = head.Pool(s, g.Slice(tokens, 1, at, m.architecture.Towers().Vision.Patches()))
	return first, second
}
