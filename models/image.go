package models

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// imageGraph holds all three passes, so that only pixels go to the device and only features come back.
func (m *Model) imageGraph(s transformer.Scope, wholeOnly bool) {
	g, size := s.Graph, m.Pixels().Size
	count, _ := m.Shape(features.Image)

	patches := m.architecture.Patches(s, g.Input("pixels", graph.Uint8, graph.Any, size, size, 3))
	mean, axes := m.basisInputs(g, features.Image)
	whole := m.architecture.Vision(s, patches)
	ranked := g.Rank(whole.Attention, count)
	g.Output("whole", whole.Embedding)
	g.Output("attention", whole.Attention)
	g.Output("ranked", ranked)
	g.Output("tokens", project(g, whole.Tokens, mean, axes))
	if !wholeOnly {
		core, rest := m.architecture.Masked(s, g.GatherEach(patches, ranked), features.CoreSize(count))
		g.Output("core", core)
		g.Output("rest", rest)
	}
}

func (m *Model) feedImages(images [][]uint8) []engine.Input {
	size := m.Pixels().Size
	return []engine.Input{engine.Feed(slices.Concat(images...), len(images), size, size, 3)}
}

// Images encodes a batch of images that were prepared by the model's Pixels.
func (e *Encoder) Images(ctx context.Context, images [][]uint8, basis *features.Basis) ([]features.Item, error) {
	n := len(images)
	out, err := e.run(ctx, features.Image, basis, e.model.feedImages(images)...)
	if err != nil {
		return nil, err
	}
	e.countImages(n)
	whole, attention, ranked, vectors := out[0], out[1], out[2], out[3]
	items := make([]features.Item, n)
	for i := range items {
		tokens := make([]features.Token, basis.Positions)
		for p, a := range part(attention, i, n) {
			tokens[p] = features.Token{Position: p, Attention: a}
		}
		for _, p := range part(ranked, i, n)[:features.CoreSize(len(tokens))] {
			tokens[int(p)].InCore = true
		}
		items[i] = features.Item{Whole: part(whole, i, n), Tokens: tokens, Vectors: part(vectors, i, n)}
		if !e.wholeOnly {
			items[i].Core, items[i].Rest = part(out[4], i, n), part(out[5], i, n)
		}
	}
	return items, nil
}
