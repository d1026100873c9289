package models_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

var precisions = []string{"fp32", "fp16", "int8"}

// oneRounding is the most that a cosine can fall when each value is rounded to fp16, by a 2048th of itself.
const oneRounding = 1.0 / 2048 / 2048 / 2

// textures gives each pair's texture, after checking that every kind of encoder gives the same.
func textures(t *testing.T, name, precision string) (all [][]float32) {
	t.Helper()
	model := kit.Must(models.Load(t.Context(), name, false, nil))(t)
	target := kit.Must(engine.Choose("cpu", precision))(t)
	runtime := kit.Must(engine.Start(t.Context(), target, false, nil))(t)
	var images [][]uint8
	for _, pair := range readReference(t)[:4] {
		images = append(images, kit.Must(model.Pixels().Prepare(kit.Read(t, pair.File)))(t))
	}

	short := model.TextureEncoder(runtime)
	defer short.Close()
	kit.OK(t, short.Load(t.Context(), features.Image))
	items := kit.Must(short.Images(t.Context(), images, nil))(t)
	_, hidden := model.Shape(features.Image)
	for _, item := range items {
		if len(item.Texture) != hidden || !reflect.DeepEqual(item, features.Item{Texture: item.Texture}) {
			t.Fatalf("%s in %s: the short pass gives more or less than a texture", name, precision)
		}
		all = append(all, item.Texture)
	}

	masked := model.Encoder(runtime)
	for _, long := range []*models.Encoder{masked, model.WholeEncoder(runtime)} {
		// The CPU computes an fp16 graph in fp32, and where it rounds in between depends on the rest of the graph.
		mayRound := precision == "fp16" && long == masked
		for i, item := range kit.Must(long.Images(t.Context(), images, identity(model)[features.Image]))(t) {
			c := cosine(item.Texture, all[i])
			agrees := slices.Equal(item.Texture, all[i]) || mayRound && c > 1-oneRounding
			if !agrees {
				t.Errorf("%s in %s: the short pass's texture differs from the whole pass's (cosine %.9f)", name, precision, c)
			}
		}
		if work := short.Work(); work.Passes != len(images) || work.FLOPs <= 0 || work.FLOPs > long.Work().FLOPs {
			t.Errorf("%s: the short pass counts %+v, and the long one %+v", name, work, long.Work())
		}
		kit.OK(t, long.Close())
	}
	return all
}

func checkTextures(t *testing.T, name string, pairs []referencePair, leastInInt8 float64) {
	least := map[string]float64{"fp32": 0.9999, "fp16": 0.9999, "int8": leastInInt8}
	for _, precision := range precisions {
		lowest := 1.0
		for i, texture := range textures(t, name, precision) {
			lowest = min(lowest, cosine(texture, pairs[i].Image.Texture))
		}
		t.Logf("%s: lowest cosine %.6f", precision, lowest)
		if !(lowest >= least[precision]) {
			t.Errorf("%s: a texture has cosine %.6f to transformers", precision, lowest)
		}
	}
}

func TestTextureOfTheDefaultModel(t *testing.T) {
	checkTextures(t, models.Default, readReference(t), 0.995)
}

func TestTextureOfEveryFormOfCheckpoint(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	for _, name := range forms {
		dir := checkpoints + "/" + name
		t.Run(name, func(t *testing.T) { checkTextures(t, dir, readPairs(t, dir+".json"), 0.999) })
	}
}

// Texture comes from the first of two layers, so it stays as it is without the second.
func TestATowerOfOneLayerHasATexture(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	for _, name := range []string{"laion", "siglip"} {
		dir := t.TempDir()
		kit.OK(t, os.CopyFS(dir, os.DirFS(checkpoints+"/"+name)))
		two := string(kit.Read(t, dir, "config.json"))
		one := strings.ReplaceAll(two, `"num_hidden_layers": 2`, `"num_hidden_layers": 1`)
		if one == two {
			t.Fatalf("%s does not have two layers", name)
		}
		kit.Write(t, dir, "config.json", one)
		checkTextures(t, dir, readPairs(t, checkpoints+"/"+name+".json"), 0.999)
	}
}

func TestTokensInTheFixedBasisFitHalfPrecision(t *testing.T) {
	const limit = 65504 / 8
	model, encoder := start(t, models.Default, "fp32")
	basis := [2]*features.Basis{features.FixedBasis(model.Shape(features.Image)), features.FixedBasis(model.Shape(features.Text))}
	for m, items := range encode(t, model, encoder, readReference(t)[:4], basis) {
		var all []float32
		for _, item := range items {
			all = append(all, item.Vectors...)
		}
		peak := max(slices.Max(all), -slices.Min(all))
		kept := cosine(all, linalg.FromFloat16(linalg.AppendFloat16(nil, all)))
		t.Logf("%s: the largest value is %.1f, and float16 keeps a cosine of %.8f", features.Modality(m), peak, kept)
		if !(peak < limit && kept > 0.999999) {
			t.Errorf("the %s tokens reach %.0f, and float16 keeps a cosine of %.8f", features.Modality(m), peak, kept)
		}
	}
}
