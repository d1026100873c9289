// Package fetch gathers in one folder what a machine without a network needs.
package fetch

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/cache"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/models"
)

// Options has the fields of audit.FetchOptions.
type Options struct {
	Out, Model, Device, Platform string
	Log                          io.Writer
}

// Folder has the fields of audit.Fetched.
type Folder struct {
	Dir             string
	Bytes           int64
	Platform        string
	CUDA            bool
	Model, Revision string
}

// Gather downloads what the folder lacks.
func Gather(ctx context.Context, o Options) (f *Folder, err error) {
	f = &Folder{Dir: disk.Absolute(o.Out)}
	if _, err := engine.Choose(o.Device, ""); usage.Wrong(err) {
		return nil, err
	}
	kind, _, _ := strings.Cut(cmp.Or(o.Device, "auto"), ":")
	f.CUDA = kind == "cuda"
	if kind == "auto" && o.Platform == "" {
		gpus, _ := engine.GPUs() // a driver's fault is for doctor to find
		f.CUDA = gpus != ""
	}
	if f.Dir == "" {
		if f.Dir, err = cache.Path(); err != nil {
			return nil, err
		}
	}
	if f.Platform, err = engine.Platform(o.Platform, f.CUDA); err != nil {
		return nil, err
	}
	// The model goes first, since its name is the likeliest to be wrong.
	model, err := models.Load(ctx, encode.Choice{Model: o.Model}.ModelName(), false, o.Log)
	if err != nil {
		return nil, err
	}
	if f.Model, err = model.CopyTo(f.Dir); err != nil {
		return nil, err
	}
	if err := engine.Fetch(ctx, f.Dir, f.Platform, f.CUDA, o.Log); err != nil {
		return nil, err
	}
	f.Revision = model.Revision
	f.Bytes = disk.Size(f.Dir)
	return f, nil
}
