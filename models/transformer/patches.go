package transformer

import (
	"slices"

	"github.com/modality-bias-eval/modbias/engine/graph"
)

// Embed normalises uint8 pixels, [batch, height, width, 3], and projects each patch: [batch, patch, hidden].
// The convolution is a matrix product here, which spares CUDA the need for cuDNN.
func (p *ImageProcessor) Embed(s Scope, c VisionConfig, pixels graph.Value) graph.Value {
	g := s.Graph
	side := c.Side()
	area := c.Patch * c.Patch
	scale, shift := p.affine()
	perChannel := func(name string, values [3]float32) graph.Value {
		return s.Derived(name, []int{3 * area}, func() []float32 { return slices.Repeat(values[:], area) })
	}
	kernel := s.Tensor("patch_embedding.weight", c.Hidden, 3, c.Patch, c.Patch)
	matrix := s.Derived("patch_embedding.weight", []int{3 * area, c.Hidden}, func() (channelsLast []float32) {
		for filter := range slices.Chunk(kernel(), 3*area) {
			channelsLast = append(channelsLast, Transpose(filter, 3, area)...)
		}
		return Transpose(channelsLast, c.Hidden, 3*area)
	})

	x := g.Cast(pixels, s.Type)
	if seen := side * c.Patch; seen < c.Size {
		x = g.Slice(g.Slice(x, 1, 0, seen), 2, 0, seen)
	}
	// Cut both axes into patches, and then put each patch's pixels in one row.
	x = g.Reshape(x, 0, side, c.Patch, side, 3*c.Patch)
	x = g.Transpose(x, 0, 1, 3, 2, 4)
	x = g.Reshape(x, 0, side*side, 3*area)
	x = g.Mul(x, perChannel("scale", scale))
	x = g.Add(x, perChannel("shift", shift))
	return g.MatMul(x, matrix)
}
