// Package models loads a CLIP-style checkpoint and runs its whole, core and rest passes.
package models

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/hub"
	"github.com/modality-bias-eval/modbias/models/transformer"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Default is the model that is used when none is named.
const Default = "google/siglip2-base-patch16-224"

// Model is a checkpoint whose files are at hand. Its weights are not read until an Encoder needs them.
type Model struct {
	Revision string // the hub's commit; empty for a folder
	Hash     string // SHA-256 over the weights, configs and vocabulary

	architecture architecture
	files        *files
}

// Load finds a model by folder or hub name. Unless offline, it downloads what is missing and shows progress on log.
func Load(ctx context.Context, name string, offline bool, log io.Writer) (*Model, error) {
	source, err := hub.Open(name, offline, log)
	if err != nil {
		return nil, err
	}
	m := &Model{files: &files{source: source, paths: map[string]string{}, digests: map[string]string{}}}
	if err := m.files.locate(ctx); err != nil {
		return nil, err
	}
	find := func(names ...string) (string, error) { return m.files.find(ctx, names...) }
	if m.architecture, err = openArchitecture(find); err != nil {
		return nil, err
	}
	if err := m.files.findWeights(ctx); err != nil {
		return nil, err
	}
	if err := m.checkTensors(); err != nil {
		return nil, err
	}
	m.Revision = source.Revision()
	m.Hash = m.files.hash()
	return m, nil
}

// checkTensors builds both towers, which reads only names and shapes. A fault in the text tower would otherwise show
// after all images had been encoded.
func (m *Model) checkTensors() error {
	weights, err := m.files.openWeights()
	if err != nil {
		return err
	}
	defer weights.Close()
	for _, of := range []features.Modality{features.Image, features.Text} {
		m.build(transformer.Scope{Checkpoint: weights, Type: graph.Float32}, of, variant{extent: wholePass})
	}
	return weights.Err()
}

// CopyTo puts the model's files into a folder that can serve as MODBIAS_CACHE on another machine. It returns the
// name to load it by.
func (m *Model) CopyTo(dir string) (string, error) {
	return m.files.source.CopyTo(dir, m.files.paths, m.Hash)
}

// Pixels says how to prepare an image for this model.
func (m *Model) Pixels() pixels.Recipe { return m.architecture.Pixels() }

// Tokenizer prepares captions for this model.
func (m *Model) Tokenizer() tokens.Tokenizer { return m.architecture.Tokenizer() }

// Shape gives a tower's number of positions and the width of its last layer.
func (m *Model) Shape(of features.Modality) (positions, hidden int) {
	p, h := m.architecture.Towers().Sizes()
	return p[of], h[of]
}
