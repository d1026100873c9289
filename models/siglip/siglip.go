// Package siglip is the architecture of SigLIP 1 and 2: how they prepare images and captions, and the two towers as graphs.
package siglip

import (
	"errors"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Model is a SigLIP checkpoint's description, without its weights.
type Model struct {
	towers    transformer.TowersConfig
	processor transformer.ImageProcessor
	recipe    pixels.Recipe
	tokenizer tokens.Tokenizer
}

// Open reads the model's configuration and vocabulary. find gives the path of the first of its arguments that the
// model has.
func Open(find func(names ...string) (string, error)) (*Model, error) {
	base := transformer.Config{Hidden: 768, Intermediate: 3072, Layers: 12, Heads: 12, Activation: "gelu_pytorch_tanh", Epsilon: 1e-6}
	half := [3]float32{0.5, 0.5, 0.5}
	m := &Model{
		towers: transformer.TowersConfig{
			Text:   transformer.TextConfig{Config: base, Vocabulary: 32000, Positions: 64},
			Vision: transformer.VisionConfig{Config: base, Size: 224, Patch: 16},
		},
		processor: transformer.ImageProcessor{
			Resize: true, Size: transformer.ImageSize{Height: 224, Width: 224}, Resample: transformer.PillowBicubic,
			Rescale: true, Factor: 1.0 / 255, Normalize: true, Mean: half, Deviation: half,
		},
	}
	err := transformer.ReadConfig(find, &m.towers, m.check, "config.json")
	if err != nil {
		return nil, err
	}
	if m.recipe, err = m.processor.Read(find, m.towers.Vision.Size); err != nil {
		return nil, err
	}
	if m.tokenizer, err = openTokenizer(find, m.towers.Text); err != nil {
		return nil, err
	}
	return m, nil
}

// openTokenizer goes by the vocabulary's file name, since SigLIP 2 has the same model_type as SigLIP 1.
func openTokenizer(find transformer.Finder, text transformer.TextConfig) (tokens.Tokenizer, error) {
	const first, second = "spiece.model", "tokenizer.model"
	path, err := find(first, second)
	if err != nil {
		return nil, err
	}
	if filepath.Base(path) == second {
		return tokens.OpenSigLIP2(path, text.Vocabulary, text.Positions)
	}
	return tokens.OpenSigLIP(path, text.Vocabulary, text.Positions)
}

func (m *Model) check() error {
	if m.towers.Text.Hidden != m.towers.Vision.Hidden {
		return errors.New("the text tower does not fit the vision tower; use the config that came with the weights")
	}
	return m.towers.Check()
}

// Pixels says how images are prepared.
func (m *Model) Pixels() pixels.Recipe { return m.recipe }

// Tokenizer says how captions are prepared.
func (m *Model) Tokenizer() tokens.Tokenizer { return m.tokenizer }

// Towers gives the configuration.
func (m *Model) Towers() transformer.TowersConfig { return m.towers }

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
