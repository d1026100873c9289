package encode

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/modality-bias-eval/modbias/models/features"
)

type fakeGPU struct {
	failure error
	loaded  bool
}

func (g *fakeGPU) Load(context.Context, features.Modality) error {
	g.loaded = g.failure == nil
	return g.failure
}

func (g *fakeGPU) Close() error {
	g.loaded = false
	return nil
}

func TestAGPUThatFailsToLoadFreesThoseBeforeIt(t *testing.T) {
	gpus := []*fakeGPU{{}, {}, {failure: io.EOF}}
	if err := loadAll(t.Context(), gpus[:2], features.Image); err != nil || !gpus[0].loaded || !gpus[1].loaded {
		t.Fatalf("sound GPUs did not load: %v", err)
	}
	if err := loadAll(t.Context(), gpus, features.Image); !errors.Is(err, io.EOF) || gpus[0].loaded || gpus[1].loaded {
		t.Errorf("got %v, and the sound GPUs are left as %+v and %+v", err, gpus[0], gpus[1])
	}
}
