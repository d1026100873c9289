package config

import (
	"errors"
	"fmt"

	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Limits far above any published model's. They keep a wrong config from asking for all memory.
const (
	maxSide      = 4096
	maxPositions = 1 << 14
	maxWidth     = 1 << 15
)

// Text sizes a text tower.
type Text struct {
	transformer.Config
	Vocabulary int `json:"vocab_size"`
	Positions  int `json:"max_position_embeddings"`
}

// Vision sizes a vision tower.
type Vision struct {
	transformer.Config
	Size  int `json:"image_size"`
	Patch int `json:"patch_size"`
}

// Side counts the patches along an edge. Pixels past the last whole patch are not seen.
func (v Vision) Side() int { return v.Size / v.Patch }

// Patches counts all patches.
func (v Vision) Patches() int { return v.Side() * v.Side() }

// EarlyLayers counts the layers after which texture is taken: a quarter of them, and at least one.
func EarlyLayers(v Vision) int { return max(1, v.Layers/4) }

// Towers is the part of config.json that architectures share. Configs leave out what equals transformers' defaults.
type Towers struct {
	Text   Text   `json:"text_config"`
	Vision Vision `json:"vision_config"`
}

// Check refuses towers from which no graph can be built.
func (t *Towers) Check() error {
	switch v := t.Vision; {
	case v.Patch < 1 || v.Size > maxSide || v.Side() < 2 || v.Patches() > maxPositions:
		return fmt.Errorf("images of %d px cannot be cut into patches of %d px; use the config that came with the weights", v.Size, v.Patch)
	case t.Text.Positions < 3 || t.Text.Positions > maxPositions || max(t.Text.Hidden, v.Hidden) > maxWidth:
		return errors.New("the towers' sizes are out of range; use the config that came with the weights")
	}
	if err := t.Text.Check(); err != nil {
		return err
	}
	return t.Vision.Check()
}

// Sizes gives the number of patches and of text positions, and the width of each tower.
func (t Towers) Sizes() (positions, hidden [2]int) {
	return [2]int{t.Vision.Patches(), t.Text.Positions}, [2]int{t.Vision.Hidden, t.Text.Hidden}
}
