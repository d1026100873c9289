package transformer

import (
	"errors"
	"fmt"
)

// Limits far above any published model's. They keep a wrong config from asking for all memory.
const (
	maxSide      = 4096
	maxPositions = 1 << 14
	maxWidth     = 1 << 15
)

// TextConfig sizes a text tower.
type TextConfig struct {
	Config
	Vocabulary int `json:"vocab_size"`
	Positions  int `json:"max_position_embeddings"`
}

// VisionConfig sizes a vision tower.
type VisionConfig struct {
	Config
	Size  int `json:"image_size"`
	Patch int `json:"patch_size"`
}

// Side counts the patches along an edge. Pixels past the last whole patch are not seen.
func (v VisionConfig) Side() int { return v.Size / v.Patch }

// Patches counts all patches.
func (v VisionConfig) Patches() int { return v.Side() * v.Side() }

// EarlyLayers counts the layers after which texture is taken: a quarter of them, and at least one.
func EarlyLayers(v VisionConfig) int { return max(1, v.Layers/4) }

// TowersConfig is the part of config.json that architectures share. Configs leave out what equals transformers' defaults.
type TowersConfig struct {
	Text   TextConfig   `json:"text_config"`
	Vision VisionConfig `json:"vision_config"`
}

// Check refuses towers from which no graph can be built.
func (t *TowersConfig) Check() error {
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
func (t TowersConfig) Sizes() (positions, hidden [2]int) {
	return [2]int{t.Vision.Patches(), t.Text.Positions}, [2]int{t.Vision.Hidden, t.Text.Hidden}
}
