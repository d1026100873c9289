package models

import (
	"testing"

	"github.com/modality-bias-eval/modbias/engine"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/transformer"
)

func startHalf(t *testing.T) *engine.Runtime {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	target := kit.Must(engine.Choose("cpu", "fp16"))(t)
	return kit.Must(engine.Start(t.Context(), target, false, nil))(t)
}

// Loading in fp16 compares every pass with fp32.
func TestTheGraphsForOlderRuntimesAgreeWithFP32(t *testing.T) {
	runtime := startHalf(t)
	runtime.Version = "1.24.0"
	for _, name := range []string{"siglip", "openai"} {
		encoder := kit.Must(Load(t.Context(), "testdata/checkpoints/"+name, true, nil))(t).Encoder(runtime)
		kit.OK(t, encoder.Load(t.Context(), features.Image))
		kit.OK(t, encoder.Load(t.Context(), features.Text))
		kit.OK(t, encoder.Close())
	}
}

func TestTheGuardOfFP16SeesAFaultInTheMaskedPassesOrTheAttentionAlone(t *testing.T) {
	runtime := startHalf(t)
	model := kit.Must(Load(t.Context(), kit.TinyModel(t, t.TempDir(), 1, nil), true, nil))(t)
	// Masking at the head stands in for masked passes that go wrong.
	wrong := kit.Must(kit.Must(model.HeadEncoder(runtime))(t).session(t.Context(), features.Image, nil))(t)
	defer wrong.Close()
	kit.WantError(t, model.Encoder(runtime).checkHalf(t.Context(), features.Image, wrong), "its core has cosine")

	full := outputs{outEmbedding: {1, 2}, outAttention: {0.9, 0.1}}
	half := outputs{outEmbedding: {1, 2}, outAttention: {0.5, 0.5}}
	if name, _ := firstApart(full, half); name != outAttention {
		t.Errorf("the outputs are said to differ in %q", name)
	}
}

// resized is an architecture with other sizes.
type resized struct {
	architecture
	towers transformer.TowersConfig
}

func (r resized) Towers() transformer.TowersConfig { return r.towers }

func TestTheLargestBatchKeepsEveryTensorWithin32Bits(t *testing.T) {
	model := kit.Must(Load(t.Context(), "testdata/checkpoints/siglip", true, nil))(t)
	towers := model.architecture.Towers()
	vision := &towers.Vision
	vision.Patch, vision.Heads, vision.Intermediate = 14, 16, 4304
	// At 224 pixels the MLP's 256 × 4304 values are the most, and at 384 the 16 × 729 × 729 scores of attention.
	for size, want := range map[int]int{224: 1949, 384: 252} {
		vision.Size = size
		model.architecture = resized{model.architecture, towers}
		if got := model.LargestBatch(); got != want {
			t.Errorf("at %d pixels the largest batch is %d, want %d", size, got, want)
		}
	}
}
