package models

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Images encodes a batch of images that were prepared by the model's Pixels.
func (e *Encoder) Images(ctx context.Context, images [][]uint8, basis *features.Basis) ([]features.Item, error) {
	inputs := e.model.feedImages(images)
	if e.extent != texturePass {
		feedBasis(inputs, basis)
	}
	out, err := e.run(ctx, features.Image, inputs)
	if err != nil {
		return nil, err
	}
	n := len(images)
	work := e.imageWork(n)
	e.count(work.Passes, work.FLOPs)
	items := make([]features.Item, n)
	for i := range items {
		own := func(name string) []float32 { return share(out[name], i, n) }
		if e.extent == texturePass {
			items[i] = features.Item{Texture: own(outTexture)}
			continue
		}
		items[i] = features.Item{
			Whole:   own(outEmbedding),
			Core:    own(outCore),
			Rest:    own(outRest),
			Texture: own(outTexture),
			Tokens:  patchTokens(own(outAttention), own(outRanked)),
			Vectors: own(outTokens),
		}
	}
	return items, nil
}

func (m *Model) feedImages(images [][]uint8) map[string]engine.Input {
	size := m.Pixels().Size
	return map[string]engine.Input{inPixels: engine.Feed(slices.Concat(images...), len(images), size, size, 3)}
}

// patchTokens describes an image's patches. ranked lists their positions from most attention to least.
func patchTokens(attention, ranked []float32) []features.Token {
	tokens := make([]features.Token, len(attention))
	for position, a := range attention {
		tokens[position] = features.Token{Position: position, Attention: a}
	}
	for _, position := range ranked[:features.CoreSize(len(tokens))] {
		tokens[int(position)].InCore = true
	}
	return tokens
}
