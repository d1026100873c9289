// Package siglip builds the two towers of SigLIP as graphs.
package siglip

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Model is a SigLIP checkpoint's description, without its weights.
type Model struct {
	text      textConfig
	vision    visionConfig
	processor processorConfig
	tokenizer *tokens.SigLIP
}

type textConfig struct {
	transformer.Config
	Vocabulary int `json:"vocab_size"`
	Positions  int `json:"max_position_embeddings"`
}

type visionConfig struct {
	transformer.Config
	Size  int `json:"image_size"`
	Patch int `json:"patch_size"`
}

type processorConfig struct {
	Size      struct{ Height, Width int } `json:"size"`
	Mean      [3]float32                  `json:"image_mean"`
	Deviation [3]float32                  `json:"image_std"`
	Factor    float32                     `json:"rescale_factor"`
	Resample  int                         `json:"resample"`
	Rescale   bool                        `json:"do_rescale"`
	Normalize bool                        `json:"do_normalize"`
}

const bicubic = 3 // Pillow's number for it

// Open reads the model's configuration and vocabulary. find gives the path of the first of its arguments that the
// model has.
func Open(find func(names ...string) (string, error)) (*Model, error) {
	// Configs leave out what equals transformers' defaults.
	base := transformer.Config{Hidden: 768, Intermediate: 3072, Layers: 12, Heads: 12, Activation: "gelu_pytorch_tanh", Epsilon: 1e-6}
	half := [3]float32{0.5, 0.5, 0.5}
	m := &Model{
		text:      textConfig{base, 32000, 64},
		vision:    visionConfig{base, 224, 16},
		processor: processorConfig{struct{ Height, Width int }{224, 224}, half, half, 1.0 / 255, bicubic, true, true},
	}
	read := func(into any, check func() error, names ...string) error {
		path, err := find(names...)
		if err != nil {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, into); err != nil {
			return fmt.Errorf("%s is not a SigLIP config (%w); download the model again", path, err)
		}
		if err := check(); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	towers := struct {
		Text   *textConfig   `json:"text_config"`
		Vision *visionConfig `json:"vision_config"`
	}{&m.text, &m.vision}
	if err := read(&towers, m.checkTowers, "config.json"); err != nil {
		return nil, err
	}
	// Since version 5, transformers saves the image processor inside the processor's file.
	processor := struct {
		*processorConfig
		Nested *processorConfig `json:"image_processor"`
	}{&m.processor, &m.processor}
	if err := read(&processor, m.checkProcessor, "preprocessor_config.json", "processor_config.json"); err != nil {
		return nil, err
	}

	vocabulary, err := find("spiece.model")
	if err != nil {
		return nil, err
	}
	m.tokenizer, err = tokens.OpenSigLIP(vocabulary, m.text.Vocabulary, m.text.Positions)
	return m, err
}

func (m *Model) checkTowers() error {
	switch {
	case m.vision.Patch < 1 || m.vision.Size < 2*m.vision.Patch || m.vision.Size%m.vision.Patch != 0:
		return fmt.Errorf("images of %d px do not divide into patches of %d px; use a model in which they do", m.vision.Size, m.vision.Patch)
	case m.text.Positions < 2 || m.text.Hidden != m.vision.Hidden:
		return errors.New("the text tower does not fit the vision tower; use the config that came with the weights")
	}
	if err := m.text.Check(); err != nil {
		return err
	}
	return m.vision.Check()
}

func (m *Model) checkProcessor() error {
	p := m.processor
	if p.Size.Height != m.vision.Size || p.Size.Width != m.vision.Size || p.Resample != bicubic {
		return fmt.Errorf("the model needs images resized to %d px with the bicubic filter; use the processor config that came with the weights", m.vision.Size)
	}
	return nil
}

// Pixels says how images are prepared.
func (m *Model) Pixels() pixels.Recipe { return pixels.Recipe{Size: m.vision.Size} }

// Tokenizer says how captions are prepared.
func (m *Model) Tokenizer() tokens.Tokenizer { return m.tokenizer }

// Sizes gives the number of patches and of text positions, and the width of the last layer of each tower.
func (m *Model) Sizes() (positions, hidden [2]int) {
	return [2]int{m.vision.side() * m.vision.side(), m.text.Positions}, [2]int{m.vision.Hidden, m.text.Hidden}
}

func (c visionConfig) side() int { return c.Size / c.Patch }
