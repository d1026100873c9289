// Package clip is the CLIP architecture: how it prepares images and captions, and its two towers as graphs.
package clip

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Model is a CLIP checkpoint's description, without its weights.
type Model struct {
	towers     transformer.TowersConfig
	projection int
	processor  transformer.ImageProcessor
	recipe     pixels.Recipe
	tokenizer  tokens.Tokenizer
}

func defaults() transformer.TowersConfig {
	tower := func(hidden, heads int) transformer.Config {
		return transformer.Config{Hidden: hidden, Intermediate: 4 * hidden, Layers: 12, Heads: heads, Activation: "quick_gelu", Epsilon: 1e-5}
	}
	return transformer.TowersConfig{
		Text:   transformer.TextConfig{Config: tower(512, 8), Vocabulary: 49408, Positions: 77},
		Vision: transformer.VisionConfig{Config: tower(768, 12), Size: 224, Patch: 32},
	}
}

// Open reads the model's configuration and vocabulary. find gives the path of the first of its arguments that the
// model has.
func Open(find func(names ...string) (string, error)) (*Model, error) {
	m := &Model{processor: transformer.ImageProcessor{
		Resize: true, Size: transformer.ImageSize{Shortest: 224}, Resample: transformer.PillowBicubic, Crop: true, CropSize: transformer.ImageSize{Shortest: 224},
		Rescale: true, Factor: 1.0 / 255, Normalize: true,
		Mean: [3]float32{0.48145466, 0.4578275, 0.40821073}, Deviation: [3]float32{0.26862954, 0.26130258, 0.27577711},
	}}
	err := m.readConfig(find)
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

// openTokenizer reads tokenizer.json or, from an older checkpoint, vocab.json and merges.txt.
func openTokenizer(find transformer.Finder, c transformer.TextConfig) (tokens.Tokenizer, error) {
	vocabulary, err := find("tokenizer.json", "vocab.json")
	if err != nil {
		return nil, err
	}
	var merges string
	if filepath.Base(vocabulary) == "vocab.json" {
		if merges, err = find("merges.txt"); err != nil {
			return nil, err
		}
	}
	return tokens.OpenCLIP(vocabulary, merges, c.Vocabulary, c.Positions)
}

func (m *Model) readConfig(find transformer.Finder) error {
	file := struct {
		transformer.TowersConfig
		Projection int `json:"projection_dim"`
		// Older files may describe a tower twice. transformers then lays this description over the defaults, and
		// ignores the one in Towers.
		OldText   *json.RawMessage `json:"text_config_dict"`
		OldVision *json.RawMessage `json:"vision_config_dict"`
	}{TowersConfig: defaults(), Projection: 512}
	return transformer.ReadConfig(find, &file, func() (err error) {
		if file.OldText != nil {
			file.Text = defaults().Text
			err = json.Unmarshal(*file.OldText, &file.Text)
		}
		if file.OldVision != nil && err == nil {
			file.Vision = defaults().Vision
			err = json.Unmarshal(*file.OldVision, &file.Vision)
		}
		if err != nil {
			return fmt.Errorf("a tower's config cannot be read (%w); download the model again", err)
		}
		m.towers = file.TowersConfig
		m.projection = file.Projection
		return m.towers.Check()
	}, "config.json")
}

// Pixels says how images are prepared.
func (m *Model) Pixels() pixels.Recipe { return m.recipe }

// Tokenizer says how captions are prepared.
func (m *Model) Tokenizer() tokens.Tokenizer { return m.tokenizer }

// Towers gives the configuration.
func (m *Model) Towers() transformer.TowersConfig { return m.towers }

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
