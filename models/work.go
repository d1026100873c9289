package models

import (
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
	e.work = Work{e.work.Passes + passes, e.work.FLOPs + flops}
}

// stackFLOPs is for a sequence of some rows, of which the last layer gives only some.
func stackFLOPs(c transformer.Config, rows, given int) float64 {
	layer := func(queries int) int {
		return 4*rows*c.Hidden*c.Hidden + 4*queries*c.Hidden*(c.Hidden+c.Intermediate+rows)
	}
	return float64((c.Layers-1)*layer(rows) + layer(given))
}

func (e *Encoder) countImages(n int) {
	c, extra := e.model.architecture.Towers().Vision, e.model.classTokens
	flops := float64(2*c.Patches()*3*c.Patch*c.Patch*c.Hidden) + stackFLOPs(c.Config, extra+c.Patches(), extra+c.Patches())
	e.count(n, float64(n)*flops)
	if e.wholeOnly {
		return
	}
	core := features.CoreSize(c.Patches())
	for _, patches := range []int{core, c.Patches() - core} {
		pooled := patches
		if extra > 0 {
			pooled = extra
		}
		e.count(n, float64(n)*stackFLOPs(c.Config, extra+patches, pooled))
	}
}
