package models

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/clip"
	"github.com/modality-bias-eval/modbias/models/siglip"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// architectures is keyed by the model_type of config.json.
var architectures = map[string]opener{
	"clip":   openedBy(clip.Open),
	"siglip": openedBy(siglip.Open),
}

// An architecture is all that differs between families of models: how inputs are prepared, and how the two towers
// are built. This package composes the whole, core and rest passes from it.
type architecture interface {
	Towers() transformer.TowersConfig

	// Tokenizer turns a caption into ids, and TextLayout takes those through the text tower.
	Tokenizer() tokens.Tokenizer
	TextLayout() transformer.Layout

	// Pixels says how an image is resized and cropped.
	Pixels() pixels.Recipe
	// Patches embeds uint8 pixels, [batch, height, width, 3], as [batch, patch, hidden].
	Patches(s transformer.Scope, pixels graph.Value) graph.Value
	// ClassTokens counts the rows that the vision tower puts in front of the patches.
	ClassTokens() int
	// Vision runs the vision tower over all patches. early holds the patches' tokens after transformer.EarlyLayers.
	Vision(s transformer.Scope, patches graph.Value) (pass transformer.Pass, early graph.Value)
	// Early gives those early tokens alone, and declares no weights of the later layers.
	Early(s transformer.Scope, patches graph.Value) graph.Value
	// Masked gives two embeddings: of the patches before at, and of the others.
	Masked(s transformer.Scope, patches graph.Value, at int) (first, second graph.Value)
}

// An opener reads a checkpoint's configs and vocabulary.
type opener func(transformer.Finder) (architecture, error)

// openedBy lets each architecture's Open return a type of its own.
func openedBy[A architecture](open func(transformer.Finder) (A, error)) opener {
	return func(find transformer.Finder) (architecture, error) { return open(find) }
}

// openArchitecture opens the one that the checkpoint names.
func openArchitecture(find transformer.Finder) (architecture, error) {
	var file struct {
		Type string `json:"model_type"`
	}
	check := func() error {
		if architectures[file.Type] != nil {
			return nil
		}
		if file.Type == "siglip2" { // SigLIP 2 at a fixed resolution calls itself "siglip"
			return fmt.Errorf("this is a NaFlex checkpoint of SigLIP 2, whose number of patches varies, and is not supported; pass --model one of fixed resolution, such as %s", Default)
		}
		known := slices.Sorted(maps.Keys(architectures))
		return fmt.Errorf("model_type %q is not supported; pass --model one of type %s", file.Type, strings.Join(known, " or "))
	}
	if err := transformer.ReadConfig(find, &file, check, "config.json"); err != nil {
		return nil, err
	}
	return architectures[file.Type](find)
}
