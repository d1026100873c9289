package models_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/floats"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/internal/testkit/tiny"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

func TestInt8StaysCloseAndIgnoresNeighbours(t *testing.T) {
	model, encoder := start(t, models.Default, "int8")
	pairs := readReference(t)
	found := map[string][]float64{}
	var first [2][]features.Item
	for batch := range slices.Chunk(pairs, 8) {
		both := encode(t, model, encoder, batch, identity(model))
		if first[0] == nil {
			first = both
		}
		for m, items := range both {
			for i, got := range items {
				want := [2]passes{batch[i].Image, batch[i].Text}[m]
				name := features.Modality(m).String()
				for part, c := range map[string]float64{" whole": cosine(got.Whole, want.Whole), " core": cosine(got.Core, want.Core), " rest": cosine(got.Rest, want.Rest)} {
					found[name+part] = append(found[name+part], c)
				}
			}
		}
	}
	for name, all := range found {
		slices.Sort(all)
		t.Logf("%-12s lowest cosine %.4f, median %.4f, of %d", name, all[0], all[len(all)/2], len(all))
	}
	for _, name := range []string{"image whole", "text whole"} {
		if median := found[name][len(pairs)/2]; !(median >= 0.995 && median < 0.99999) {
			t.Errorf("%s: the median cosine to transformers is %.5f, and should be close but not 1", name, median)
		}
	}
	for m, alone := range encode(t, model, encoder, pairs[1:2], identity(model)) {
		if !reflect.DeepEqual(alone[0], first[m][1]) {
			t.Errorf("the %s features of a pair differ alone and in a batch", features.Modality(m))
		}
	}
}

func TestLowerPrecisionsStayCloseInBothArchitectures(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	pairs := readReference(t)[:4]
	for _, dir := range []string{tiny.Model(t, t.TempDir(), 1, nil), checkpoints + "/openai", checkpoints + "/laion"} {
		model, single := start(t, dir, "fp32")
		want := encode(t, model, single, pairs, identity(model))
		for precision, least := range map[string]float64{"fp16": 0.999, "int8": 0.99} {
			_, lower := start(t, dir, precision)
			for m, got := range encode(t, model, lower, pairs, identity(model)) {
				for i := range pairs {
					if c := cosine(got[i].Whole, want[m][i].Whole); !(c >= least) || slices.Equal(got[i].Whole, want[m][i].Whole) {
						t.Errorf("%s: %s has cosine %.6f to fp32, and should be close but not equal", dir, precision, c)
					}
				}
			}
		}
	}
}

func TestAModelThatOverflowsHalfPrecisionIsRefusedAtLoad(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	dir := tiny.Model(t, t.TempDir(), 1, func(all map[string]safetensors.TensorView) {
		copy(all["vision_model.embeddings.patch_embedding.bias"].Data(), floats.Append32(nil, []float32{1e5}))
	})
	_, single := start(t, dir, "fp32")
	kit.OK(t, single.Load(t.Context(), features.Image))
	_, half := start(t, dir, "fp16")
	kit.WantError(t, half.Load(t.Context(), features.Image), "image tower in fp16 on cpu does not agree with fp32", "--precision fp32")
}

func TestTheWholePassAloneGivesTheSameFeatures(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	pairs := readReference(t)[:4]
	for _, name := range forms {
		model, all := start(t, checkpoints+"/"+name, "fp32")
		whole := model.WholeEncoder(kit.Must(engine.Start(t.Context(), engine.Target{}, false, nil))(t))
		want := encode(t, model, all, pairs, identity(model))
		got := encode(t, model, whole, pairs, identity(model))
		for m := range want {
			for i := range want[m] {
				want[m][i].Core, want[m][i].Rest = nil, nil
			}
		}
		// One caption is a single word: it is its own core, and its rest is the empty caption.
		if !reflect.DeepEqual(got, want) || whole.Work().Passes != 2*4 || all.Work().Passes != 6*4-1 {
			t.Errorf("%s: the features differ, or the passes: %d and %d", name, whole.Work().Passes, all.Work().Passes)
		}
		kit.OK(t, whole.Close())
	}
}
