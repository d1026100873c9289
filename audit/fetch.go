package audit

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/audit/internal/fetch"
)

// FetchOptions says what to gather. The zero value puts what this machine needs for the default model in its cache.
type FetchOptions struct {
	Out      string // the folder to fill
	Model    string
	Device   string // cuda adds what a GPU needs; auto does so if this machine has one
	Platform string // linux/amd64, linux/arm64 or darwin/arm64
	Log      io.Writer
}

// Fetched describes a folder that Fetch has filled.
type Fetched struct {
	Dir      string `json:"dir"`
	Bytes    int64  `json:"bytes"`
	Platform string `json:"platform"`
	CUDA     bool   `json:"cuda"`
	Model    string `json:"model"` // what to load it by
	Revision string `json:"revision,omitempty"`
}

// Fetch gathers the runtime, the model and, for CUDA, NVIDIA's libraries in one folder. With MODBIAS_CACHE set to
// a copy of it, another machine needs no network.
func Fetch(ctx context.Context, o FetchOptions) (*Fetched, error) {
	folder, err := fetch.Gather(ctx, fetch.Options(o))
	return (*Fetched)(folder), err
}
