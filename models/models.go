// Package models loads a CLIP-style checkpoint and runs its whole, core and rest passes.
package models

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/digest"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/hub"
	"github.com/modality-bias-eval/modbias/models/siglip"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Default is the model that is used when none is named.
const Default = "google/siglip-base-patch16-224"

// An architecture prepares inputs and builds towers. The passes are composed from them in this package.
type architecture interface {
	Pixels() pixels.Recipe
	Tokenizer() tokens.Tokenizer
	Sizes() (positions, hidden [2]int)
	Patches(s transformer.Scope, pixels graph.Value) graph.Value
	Vision(s transformer.Scope, patches graph.Value) transformer.Pass
	Text(s transformer.Scope, ids, positions graph.Value) transformer.Pass
}

type finder = func(names ...string) (string, error)

// architectures is keyed by the model_type of config.json.
var architectures = map[string]func(finder) (architecture, error){
	"siglip": func(find finder) (architecture, error) { return siglip.Open(find) },
}

// Model is a checkpoint whose files are at hand. Its weights are not read until an Encoder needs them.
type Model struct {
	Revision string // the hub's commit; empty for a folder
	Hash     string // SHA-256 over the weights, configs and vocabulary

	architecture architecture
	weights      string
}

// Load finds a model by folder or hub name. Unless offline, it downloads what is missing and shows progress on log.
func Load(ctx context.Context, name string, offline bool, log io.Writer) (*Model, error) {
	source, err := hub.Open(name, offline, log)
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	find := func(names ...string) (string, error) {
		path, err := source.File(ctx, names[0])
		for _, other := range names[1:] {
			if !errors.Is(err, hub.ErrAbsent) {
				break
			}
			if found, otherErr := source.File(ctx, other); !errors.Is(otherErr, hub.ErrAbsent) {
				path, err = found, otherErr
			}
		}
		if err != nil {
			return "", err
		}
		if digests[names[0]], err = digest.File(path); err != nil {
			return "", err
		}
		return path, source.Verify(path, digests[names[0]])
	}

	open, err := recognise(find)
	if err != nil {
		return nil, err
	}
	m := &Model{}
	if m.architecture, err = open(find); err != nil {
		return nil, err
	}
	if m.weights, err = find("model.safetensors"); err != nil {
		return nil, err
	}
	sum := sha256.New()
	for _, file := range slices.Sorted(maps.Keys(digests)) {
		fmt.Fprintf(sum, "%s  %s\n", digests[file], file)
	}
	m.Revision, m.Hash = source.Revision(), fmt.Sprintf("%x", sum.Sum(nil))
	return m, nil
}

func recognise(find finder) (func(finder) (architecture, error), error) {
	path, err := find("config.json")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var config struct {
		Type string `json:"model_type"`
	}
	if err := json.Unmarshal(data, &config); err != nil {
		return nil, fmt.Errorf("%s is not a model's config (%w); download the model again", path, err)
	}
	open, ok := architectures[config.Type]
	if !ok {
		return nil, fmt.Errorf("%s: model_type %q is not supported; pass --model one of type %s",
			path, config.Type, strings.Join(slices.Sorted(maps.Keys(architectures)), " or "))
	}
	return open, nil
}

// Pixels says how to prepare an image for this model.
func (m *Model) Pixels() pixels.Recipe { return m.architecture.Pixels() }

// Tokenizer prepares captions for this model.
func (m *Model) Tokenizer() tokens.Tokenizer { return m.architecture.Tokenizer() }

// Shape gives a tower's number of positions and the width of its last layer.
func (m *Model) Shape(of features.Modality) (positions, hidden int) {
	p, h := m.architecture.Sizes()
	return p[of], h[of]
}
