package models

import (
	"cmp"
	"math"

	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

// Work counts forward passes.
type Work struct {
	Passes int
	// FLOPs counts two for each multiplication in the matrix products of the patch embedding and the layers.
	FLOPs float64
}

// Work is what the encoder has done so far.
func (e *Encoder) Work() Work {
	e.counting.Lock()
	defer e.counting.Unlock()
	return e.work
}

func (e *Encoder) count(passes int, flops float64) {
	e.counting.Lock()
	defer e.counting.Unlock()
	e.work.Passes += passes
	e.work.FLOPs += flops
}

// imageWork is the work of the passes over n images.
func (e *Encoder) imageWork(n int) Work {
	c := e.model.architecture.Towers().Vision
	class := e.model.architecture.ClassTokens()
	if e.extent == texturePass {
		c.Layers = transformer.EarlyLayers(c)
	}
	rows := class + c.Patches()
	embedding := float64(2 * c.Patches() * 3 * c.Patch * c.Patch * c.Hidden)
	work := Work{n, float64(n) * (embedding + transformer.StackFLOPs(c.Config, rows, rows))}
	if e.extent != allPasses || e.atHead {
		return work
	}
	core := features.CoreSize(c.Patches())
	for _, patches := range []int{core, c.Patches() - core} {
		// A masked pass gives only an embedding, for which the class token is enough where there is one.
		wanted := cmp.Or(class, patches)
		work.Passes += n
		work.FLOPs += float64(n) * transformer.StackFLOPs(c.Config, class+patches, wanted)
	}
	return work
}

// LargestBatch is the most inputs that a forward pass on a GPU may take. CUDA's kernels count a tensor's elements in
// 32 bits, and past that they give wrong results without an error.
func (m *Model) LargestBatch() int {
	towers := m.architecture.Towers()
	vision, text := towers.Vision, towers.Text
	// The two masked passes run as one: each has its own class token, and a caption's have the full length.
	rows := vision.Patches() + 2*m.architecture.ClassTokens()
	largest := max(
		3*vision.Size*vision.Size,
		rows*max(vision.Hidden, vision.Intermediate, vision.Heads*rows),
		2*text.Positions*max(text.Hidden, text.Intermediate, text.Heads*text.Positions),
	)
	return max(1, math.MaxInt32/largest)
}
