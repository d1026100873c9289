package models

import (
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// The names of the graphs' inputs. A text tower has those of its layout in place of the pixels.
const (
	inPixels = "pixels"
	inMean   = "mean" // of the token basis
	inAxes   = "axes"
	inRanks  = "ranks" // see variant
)

// The names of the graphs' outputs. Both towers have the first three.
const (
	outEmbedding = "embedding"
	outAttention = "attention"
	outTokens    = "tokens" // projected by the token basis
	outRanked    = "ranked" // the patches' positions, from most attention to least
	outTexture   = "texture"
	outCore      = "core"
	outRest      = "rest"
)

// outputs holds what one run of a graph gave, by name.
type outputs = map[string][]float32

// extent says how much an encoder computes.
type extent int

const (
	allPasses extent = iota // whole, core and rest
	wholePass
	texturePass // only the early layers of the image tower
)

// A variant is one of the graphs that can be built for a tower.
type variant struct {
	extent extent
	atHead bool // patches are hidden only from the pooling head
	// givenRanks takes the core from an input, so that two precisions can be compared on the same patches.
	givenRanks bool
}

// build makes a tower's graph.
func (m *Model) build(s transformer.Scope, of features.Modality, v variant) *graph.Builder {
	s.Graph = &graph.Builder{}
	if of == features.Image {
		m.imageGraph(s, v)
	} else {
		m.textGraph(s)
	}
	return s.Graph
}

// imageGraph holds all three passes, so that only pixels go to the device and only features come back.
func (m *Model) imageGraph(s transformer.Scope, v variant) {
	g := s.Graph
	size := m.Pixels().Size
	pixels := g.Input(inPixels, graph.Uint8, graph.Any, size, size, 3)
	patches := m.architecture.Patches(s, pixels)
	count, _ := m.Shape(features.Image)
	if v.extent == texturePass {
		early := m.architecture.Early(s, patches)
		g.Output(outTexture, meanToken(g, early, count))
		return
	}

	mean, axes := m.basisInputs(g, features.Image)
	whole, early := m.architecture.Vision(s, patches)
	ranked := g.Rank(whole.Attention, count)
	g.Output(outEmbedding, whole.Embedding)
	g.Output(outAttention, whole.Attention)
	g.Output(outRanked, ranked)
	g.Output(outTokens, project(g, whole.Tokens, mean, axes))
	g.Output(outTexture, meanToken(g, early, count))
	if v.extent == wholePass {
		return
	}

	if v.givenRanks {
		ranked = g.Input(inRanks, graph.Int64, graph.Any, count)
	}
	mask, maskable := m.architecture.Masked, patches
	if v.atHead {
		mask, maskable = m.maskAtHead, whole.Tokens
	}
	core, rest := mask(s, g.GatherEach(maskable, ranked), features.CoreSize(count))
	g.Output(outCore, core)
	g.Output(outRest, rest)
}

// meanToken averages [batch, count, hidden] over its tokens, in float32.
//
// It is a matrix product because a reduction needs cuDNN on CUDA. The equal shares are the softmax of zeros, which lie
// in the graph itself. A Constant would lie among the weights, and so change which file in the cache holds them.
func meanToken(g *graph.Builder, tokens graph.Value, count int) graph.Value {
	zeros := g.Cast(g.Ints(make([]int, count)...), graph.Float32)
	shares := g.Softmax(g.Reshape(zeros, 1, count))
	return g.MatMul(shares, g.Cast(tokens, graph.Float32))
}

// textGraph is one pass. Deleting words moves the later ones, so the masked captions are put together in Go.
func (m *Model) textGraph(s transformer.Scope) {
	g := s.Graph
	pass, positions := m.architecture.TextLayout().Build(s)
	mean, axes := m.basisInputs(g, features.Text)
	g.Output(outEmbedding, pass.Embedding)
	g.Output(outAttention, pass.Attention)
	g.Output(outTokens, project(g, pass.Tokens, g.Gather(mean, 0, positions), axes))
}

// basisInputs makes the token basis an input, so that one graph serves every store.
func (m *Model) basisInputs(g *graph.Builder, of features.Modality) (mean, axes graph.Value) {
	positions, hidden := m.Shape(of)
	mean = g.Input(inMean, graph.Float32, positions, hidden)
	axes = g.Input(inAxes, graph.Float32, hidden, graph.Any)
	return mean, axes
}

// feedBasis adds a token basis to a tower's inputs.
func feedBasis(inputs map[string]engine.Input, b *features.Basis) {
	inputs[inMean] = engine.Feed(b.Mean, b.Positions, b.Hidden)
	inputs[inAxes] = engine.Feed(b.Axes, b.Hidden, b.Width)
}

func project(g *graph.Builder, tokens, mean, axes graph.Value) graph.Value {
	centred := g.Sub(g.Cast(tokens, graph.Float32), mean)
	return g.MatMul(centred, axes)
}
