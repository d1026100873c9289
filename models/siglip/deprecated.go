// Package siglip builds the two towers of SigLIP as graphs.
//
// Deprecated: use package models, which picks the architecture that a checkpoint names.
package siglip

import (
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/internal/config"
	"github.com/modality-bias-eval/modbias/models/internal/siglip"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Model is a SigLIP checkpoint's description, without its weights.
//
// Deprecated: use models.Model.
type Model struct{ inner siglip.Model }

// Open reads the model's configuration and vocabulary. find gives the path of the first of its arguments that the
// model has.
//
// Deprecated: use models.Load.
func Open(find func(names ...string) (string, error)) (*Model, error) {
	inner, err := siglip.Open(find)
	if err != nil {
		return nil, err
	}
	return &Model{*inner}, nil
}

// Pixels says how images are prepared.
func (m *Model) Pixels() pixels.Recipe { return m.inner.Pixels() }

// Tokenizer says how captions are prepared.
func (m *Model) Tokenizer() tokens.Tokenizer { return m.inner.Tokenizer() }

// Towers gives the configuration.
func (m *Model) Towers() config.Towers { return m.inner.Towers() }

// Patches embeds uint8 pixels, [batch, height, width, 3], as [batch, patch, hidden].
func (m *Model) Patches(s transformer.Scope, pixels graph.Value) graph.Value {
	return m.inner.Patches(s, pixels)
}

// Vision runs the vision tower over embedded patches.
func (m *Model) Vision(s transformer.Scope, patches graph.Value) transformer.Pass {
	pass, _ := m.inner.Vision(s, patches)
	return pass
}

// Masked gives two embeddings: of the patches before at, and of the others.
func (m *Model) Masked(s transformer.Scope, patches graph.Value, at int) (first, second graph.Value) {
	return m.inner.Masked(s, patches, at)
}

// Text runs the text tower.
func (m *Model) Text(s transformer.Scope, ids, positions graph.Value) transformer.Pass {
	return m.inner.Text(s, ids, positions)
}

// Sizes gives the number of patches and of text positions, and the width of the last layer of each tower.
func (m *Model) Sizes() (positions, hidden [2]int) { return m.inner.Towers().Sizes() }
