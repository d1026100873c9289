package models_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/modality-bias-eval/modbias/engine"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Full masking is checked against transformers. Where no patch hears of another before the head, masking there must
// give the same embeddings, and otherwise not.
func TestMaskingAtTheHeadIsFullMaskingIfPatchesDoNotMix(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	pairs := readReference(t)[:3]
	for _, mixing := range []bool{true, false} {
		dir := kit.TinyModel(t, t.TempDir(), 1, func(all map[string]safetensors.TensorView) {
			for name, tensor := range all {
				if !mixing && strings.HasPrefix(name, "vision_model.encoder") && strings.HasSuffix(name, "out_proj.weight") {
					clear(tensor.Data())
				}
			}
		})
		model, full := start(t, dir, "fp32")
		head := kit.Must(model.HeadEncoder(kit.Must(engine.Start(t.Context(), engine.Target{}, false, nil))(t)))(t)
		want := encode(t, model, full, pairs, identity(model))
		got := encode(t, model, head, pairs, identity(model))
		kit.OK(t, head.Close())
		for i, w := range want[features.Image] {
			g := &got[features.Image][i]
			if c := min(cosine(g.Core, w.Core), cosine(g.Rest, w.Rest)); (c > 0.999999) == mixing {
				t.Errorf("with mixing %v, the two kinds of masking have cosine %.7f", mixing, c)
			}
			g.Core, g.Rest = w.Core, w.Rest
		}
		if !reflect.DeepEqual(got, want) {
			t.Error("more than the masked images differs")
		}
		if spared := full.Work().Passes - head.Work().Passes; spared != 2*len(pairs) {
			t.Errorf("%d passes were spared", spared)
		}
	}
}
