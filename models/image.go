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
func (m *Model) imageGraph(s transformer.Scope) {
	g, size := s.Graph, m.Pixels().Size
	count, _ := m.Shape(features.Image)
	core := features.CoreSize(count)

	patches := m.architecture.Patches(s, g.Input("pixels", graph.Uint8, graph.Any, size, size, 3))
	mean, axes := m.basisInputs(g, features.Image)
	whole := m.architecture.Vision(s, patches)
	ranked := g.Rank(whole.Attention, count)
	only := func(from, to int) graph.Value {
		return m.architecture.Vision(s, g.GatherEach(patches, g.Slice(ranked, 1, from, to))).Embedding
	}
	g.Output("whole", whole.Embedding)
	g.Output("core", only(0, core))
	g.Output("rest", only(core, count))
	g.Output("attention", whole.Attention)
	g.Output("ranked", ranked)
	g.Output("tokens", project(g, whole.Tokens, mean, axes))
}

// Images encodes a batch of images that were prepared by the model's Pixels.
func (e *Encoder) Images(ctx context.Context, images [][]uint8, basis *features.Basis) ([]features.Item, error) {
	n, size := len(images), e.model.Pixels().Size
	out, err := e.run(ctx, features.Image, basis, engine.Feed(slices.Concat(images...), n, size, size, 3))
	if err != nil {
		return nil, err
	}
	whole, core, rest, attention, ranked, vectors := out[0], out[1], out[2], out[3], out[4], out[5]
	items := make([]features.Item, n)
	for i := range items {
		tokens := make([]features.Token, basis.Positions)
		for p, a := range part(attention, i, n) {
			tokens[p] = features.Token{Position: p, Attention: a}
		}
		for _, p := range part(ranked, i, n)[:features.CoreSize(len(tokens))] {
			tokens[int(p)].InCore = true
		}
		items[i] = features.Item{
			Whole: part(whole, i, n), Core: part(core, i, n), Rest: part(rest, i, n),
			Tokens: tokens, Vectors: part(vectors, i, n),
		}
	}
	return items, nil
}
