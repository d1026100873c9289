package audit

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/encode"
)

// FetchOptions says what to gather. The zero value puts what this machine needs for the default model in its cache.
type FetchOptions struct {
	Out      string // the folder to fill
	Model    string
	Device   string // cuda adds what a GPU needs; auto does so if this machine has one
	CUDA     int    // 12 or 13, which implies cuda; by default what this machine's driver runs, or else 13
	Platform string // linux/amd64, linux/arm64 or darwin/arm64
	Log      io.Writer
}

// Fetched describes a folder that Fetch has filled.
type Fetched struct {
	Dir         string `json:"dir"`
	Bytes       int64  `json:"bytes"`
	Platform    string `json:"platform"`
	CUDA        bool   `json:"cuda"`
	CUDAVersion int    `json:"cuda_version,omitempty"`
	Model       string `json:"model"` // what to load it by
	Revision    string `json:"revision,omitempty"`
}

// Fetch gathers the runtime, the model and, for CUDA, NVIDIA's libraries in one folder. With MODBIAS_CACHE set to
// a copy of it, another machine needs no network.
func Fetch(ctx context.Context, o FetchOptions) (f *Fetched, err error) {
	f = &Fetched{Dir: disk.Absolute(o.Out)}
	if _, err := engine.Choose(o.Device, ""); fault.IsUsage(err) {
		return nil, err
	}
	kind, _, _ := strings.Cut(cmp.Or(o.Device, "auto"), ":")
	if kind == "cpu" && o.CUDA != 0 {
		return nil, fault.Usagef("--cuda is for a GPU; leave it out, or use --device cuda")
	}
	f.CUDA = kind == "cuda" || o.CUDA != 0 || kind == "auto" && o.Platform == "" && engine.WantsCUDA()
	if f.CUDA {
		if f.CUDAVersion, err = engine.CUDAVersion(o.CUDA); err != nil {
			return nil, err
		}
	}
	if f.Dir == "" {
		if f.Dir, err = disk.CachePath(); err != nil {
			return nil, err
		}
	}
	if f.Platform, err = engine.Platform(o.Platform, f.CUDA); err != nil {
		return nil, err
	}
	// The model goes first, since its name is the likeliest to be wrong.
	model, err := models.Load(ctx, encode.Options{Model: o.Model}.ModelName(), false, o.Log)
	if err != nil {
		return nil, err
	}
	if f.Model, err = model.CopyTo(f.Dir); err != nil {
		return nil, err
	}
	if err := engine.Fetch(ctx, f.Dir, f.Platform, f.CUDAVersion, o.Log); err != nil {
		return nil, err
	}
	f.Revision = model.Revision
	f.Bytes = disk.Size(f.Dir)
	return f, nil
}
