package models_test

import (
	"cmp"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

// leastInt8 bounds the cosines to transformers. docs/measurements.md gives those of a larger set of pairs.
//
// Rounding may move a token across the core's edge, and a masked pass then sees another input: two exchanged patches
// can take transformers itself to 0.61. So the lowest cosine is that of the passes which saw the same tokens, and
// mostExchanged and leastKept bound how far the cores differ.
var leastInt8 = map[string]struct{ median, lowest float64 }{
	"image whole": {0.995, 0.985},
	"image core":  {0.96, 0.95},
	"image rest":  {0.96, 0.95},
	"text whole":  {0.995, 0.995},
	"text core":   {0.995, 0.99},
	"text rest":   {0.995, 0.99},
}

const (
	mostExchanged = 0.1  // of an image's core, on average
	leastKept     = 0.98 // of the attention in each image's core
)

// exchanged is the share of one item's core that is not in the other's. kept is the share of its attention that it
// would still have with the other's core.
func exchanged(a, b features.Item) (share, kept float64) {
	var size, lost, own, other float64
	for i, token := range a.Tokens {
		if token.InCore {
			size++
			own += float64(token.Attention)
		}
		if b.Tokens[i].InCore {
			other += float64(token.Attention)
		} else if token.InCore {
			lost++
		}
	}
	return lost / size, other / own
}

func TestInt8StaysCloseAndIgnoresNeighbours(t *testing.T) {
	model, encoder := start(t, cmp.Or(os.Getenv("MODBIAS_MODEL"), models.Default), "int8")
	_, single := start(t, cmp.Or(os.Getenv("MODBIAS_MODEL"), models.Default), "fp32") // it picks the cores that transformers does
	pairs := readReference(t)
	found, onSameInput := map[string][]float64{}, map[string][]float64{}
	var first [2][]features.Item
	meanShare := 0.0
	for batch := range slices.Chunk(pairs, 8) {
		both, exact := encode(t, model, encoder, batch, identity(model)), encode(t, model, single, batch, identity(model))
		if first[0] == nil {
			first = both
		}
		for m, items := range both {
			for i, got := range items {
				want := [2]passes{batch[i].Image, batch[i].Text}[m]
				name := features.Modality(m).String()
				if features.Modality(m) == features.Image {
					share, kept := exchanged(exact[m][i], got)
					meanShare += share / float64(len(pairs))
					t.Logf("%s: int8 exchanges %.2f of the core, which keeps %.4f of its attention", batch[i].File, share, kept)
					if !(kept >= leastKept) {
						t.Errorf("%s: int8's core lacks patches that matter", batch[i].File)
					}
				}
				for pass, c := range map[string]float64{" whole": cosine(got.Whole, want.Whole), " core": cosine(got.Core, want.Core), " rest": cosine(got.Rest, want.Rest)} {
					found[name+pass] = append(found[name+pass], c)
					if pass == " whole" || sameCore(exact[m][i], got) {
						onSameInput[name+pass] = append(onSameInput[name+pass], c)
					}
				}
			}
		}
	}
	if meanShare > mostExchanged {
		t.Errorf("int8 exchanges %.2f of the cores", meanShare)
	}
	for name, least := range leastInt8 {
		all := slices.Sorted(slices.Values(found[name]))
		lowest := slices.Min(append(onSameInput[name], 1))
		median := all[len(all)/2]
		t.Logf("%-12s lowest cosine %.4f, median %.4f, of %d; lowest %.4f of %d on the same input", name, all[0], median, len(all), lowest, len(onSameInput[name]))
		if !(median >= least.median && median < 0.99999) {
			t.Errorf("%s: the median cosine to transformers is %.5f, and should be at least %v but not 1", name, median, least.median)
		}
		if !(lowest >= least.lowest) {
			t.Errorf("%s: the lowest cosine to transformers is %.5f, and should be at least %v", name, lowest, least.lowest)
		}
	}
	for m, alone := range encode(t, model, encoder, pairs[1:2], identity(model)) {
		if !reflect.DeepEqual(alone[0], first[m][1]) {
			t.Errorf("the %s features of a pair differ alone and in a batch", features.Modality(m))
		}
	}
}

// On one core, only rounding tells the two precisions apart, so the bounds are tighter.
func TestInt8MasksAsFP32DoesOnTheSameCore(t *testing.T) {
	model, encoder := start(t, cmp.Or(os.Getenv("MODBIAS_MODEL"), models.Default), "int8")
	var images [][]uint8
	for _, pair := range readReference(t) {
		images = append(images, kit.Must(model.Pixels().Prepare(kit.Read(t, pair.File)))(t))
	}
	core, rest := models.CosinesOnOneCore(t, encoder, images)
	for name, all := range map[string][]float64{"core": core, "rest": rest} {
		slices.Sort(all)
		lowest, median := all[0], all[len(all)/2]
		t.Logf("image %s lowest cosine %.4f, median %.4f, of %d", name, lowest, median, len(all))
		if !(median >= 0.99 && median < 0.99999 && lowest >= 0.95) {
			t.Errorf("the %s's cosines to fp32 should have a median of 0.99 or more but not 1, and none under 0.95", name)
		}
	}
}

func TestLowerPrecisionsStayCloseInBothArchitectures(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	pairs := readReference(t)[:4]
	for _, dir := range []string{kit.TinyModel(t, t.TempDir(), 1, nil), checkpoints + "/openai", checkpoints + "/laion"} {
		model, single := start(t, dir, "fp32")
		want := encode(t, model, single, pairs, identity(model))
		for precision, least := range map[string]float64{"fp16": 0.999, "int8": 0.99} {
			_, lower := start(t, dir, precision)
			for m, got := range encode(t, model, lower, pairs, identity(model)) {
				masked := 0
				for i, full := range want[m] {
					if c := cosine(got[i].Whole, full.Whole); !(c >= least) || slices.Equal(got[i].Whole, full.Whole) {
						t.Errorf("%s: %s has cosine %.6f to fp32, and should be close but not equal", dir, precision, c)
					}
					if !sameCore(got[i], full) { // rounding may move a token across the core's edge
						continue
					}
					masked++
					if c := min(cosine(got[i].Core, full.Core), cosine(got[i].Rest, full.Rest)); !(c >= least) {
						t.Errorf("%s: a masked pass in %s has cosine %.6f to fp32", dir, precision, c)
					}
				}
				if masked == 0 && precision == "fp16" {
					t.Errorf("%s: no %s has the same core in fp16 and fp32", dir, features.Modality(m))
				}
			}
		}
	}
}

// Some processors take the runtime's product. They may share a store with the others.
func TestInt8GivesTheSameFeaturesWithEitherProduct(t *testing.T) {
	if !graph.UsePanels {
		t.Skip("this processor has only the runtime's product")
	}
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	pairs := readReference(t)[:2]
	model, own := start(t, checkpoints+"/siglip", "int8")
	want := encode(t, model, own, pairs, identity(model))
	graph.UsePanels = false
	defer func() { graph.UsePanels = true }()
	_, runtimes := start(t, checkpoints+"/siglip", "int8")
	if got := encode(t, model, runtimes, pairs, identity(model)); !reflect.DeepEqual(got, want) {
		t.Error("the features differ")
	}
}

func TestAModelThatOverflowsHalfPrecisionIsRefusedAtLoad(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	dir := kit.TinyModel(t, t.TempDir(), 1, func(all map[string]safetensors.TensorView) {
		copy(all["vision_model.embeddings.patch_embedding.bias"].Data(), linalg.AppendFloat32(nil, []float32{1e5}))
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
