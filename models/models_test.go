package models_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

type passes struct {
	Whole, Core, Rest, Attention []float32
	Texture                      []float32 // of images only
	FirstToken                   []float32 `json:"first_token"`
}

type referencePair struct {
	File, Caption string
	Image, Text   passes
}

// readReference reads what scripts/reference_model.py wrote. MODBIAS_PASSES names a larger set than the stored one.
func readReference(t *testing.T) []referencePair {
	t.Helper()
	return readPairs(t, cmp.Or(os.Getenv("MODBIAS_PASSES"), "testdata/passes.json"))
}

func readPairs(t *testing.T, path string) []referencePair {
	t.Helper()
	pairs := kit.ReadJSON[[]referencePair](t, path)
	if len(pairs) == 0 {
		t.Fatalf("%s holds no pairs", path)
	}
	for i := range pairs {
		pairs[i].File = filepath.Join(filepath.Dir(path), pairs[i].File)
	}
	return pairs
}

func start(t *testing.T, name, precision string) (*models.Model, *models.Encoder) {
	t.Helper()
	model := kit.Must(models.Load(t.Context(), name, false, nil))(t)
	target := kit.Must(engine.Choose("cpu", precision))(t)
	encoder := model.Encoder(kit.Must(engine.Start(t.Context(), target, false, nil))(t))
	t.Cleanup(func() { _ = encoder.Close() })
	return model, encoder
}

func identity(m *models.Model) [2]*features.Basis {
	return [2]*features.Basis{features.Identity(m.Shape(features.Image)), features.Identity(m.Shape(features.Text))}
}

func encode(t *testing.T, m *models.Model, e *models.Encoder, pairs []referencePair, basis [2]*features.Basis) [2][]features.Item {
	t.Helper()
	var images [][]uint8
	var captions []tokens.Caption
	for _, p := range pairs {
		images = append(images, kit.Must(m.Pixels().Prepare(kit.Read(t, p.File)))(t))
		captions = append(captions, kit.Must(m.Tokenizer().Split(p.Caption))(t))
	}
	return [2][]features.Item{
		kit.Must(e.Images(t.Context(), images, basis[features.Image]))(t),
		kit.Must(e.Texts(t.Context(), captions, basis[features.Text]))(t),
	}
}

var cosine = linalg.Cosine

func length(vector []float32) float64 {
	squares := 0.0
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	return math.Sqrt(squares)
}

func TestPassesMatchTransformers(t *testing.T) {
	matchTransformers(t, cmp.Or(os.Getenv("MODBIAS_MODEL"), models.Default), readReference(t))
}

// MODBIAS_CHECKPOINTS names other checkpoints than the stored ones; scripts/reference_checkpoints.py makes both.
func TestEveryFormOfCheckpointMatchesTransformers(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	for _, name := range forms {
		dir := filepath.Join(cmp.Or(os.Getenv("MODBIAS_CHECKPOINTS"), checkpoints), name)
		t.Run(name, func(t *testing.T) { matchTransformers(t, dir, readPairs(t, dir+".json")) })
	}
}

const checkpoints = "testdata/checkpoints"

var forms = []string{"openai", "laion", "sentence-transformers", "siglip", "siglip2", "multilingual"}

func matchTransformers(t *testing.T, name string, pairs []referencePair) {
	model, encoder := start(t, name, "fp32")
	found := map[string][]float64{}
	for batch := range slices.Chunk(pairs, 8) {
		for m, items := range encode(t, model, encoder, batch, identity(model)) {
			for i, got := range items {
				want := [2]passes{batch[i].Image, batch[i].Text}[m]
				var gotAttention, wantAttention []float32
				for _, token := range got.Tokens {
					gotAttention = append(gotAttention, token.Attention)
					wantAttention = append(wantAttention, want.Attention[token.Position])
				}
				cosines := map[string]float64{
					"whole": cosine(got.Whole, want.Whole), "core": cosine(got.Core, want.Core), "rest": cosine(got.Rest, want.Rest),
					"attention": cosine(gotAttention, wantAttention), "token": cosine(got.Vectors[:got.Width()], want.FirstToken),
				}
				if features.Modality(m) == features.Image {
					cosines["texture"] = cosine(got.Texture, want.Texture)
					if ratio := length(got.Texture) / length(want.Texture); !(math.Abs(ratio-1) < 1e-3) {
						t.Errorf("%s: the texture is %.4f times as long as transformers'", filepath.Base(batch[i].File), ratio)
					}
				} else if got.Texture != nil {
					t.Errorf("the caption %q has a texture", batch[i].Caption)
				}
				for name, c := range cosines {
					name = features.Modality(m).String() + " " + name
					found[name] = append(found[name], c)
					if !(c >= 0.9999) {
						t.Errorf("%s: %s has cosine %.5f to transformers", filepath.Base(batch[i].File), name, c)
					}
				}
			}
		}
	}
	for name, all := range found {
		slices.Sort(all)
		t.Logf("%-16s lowest cosine %.6f, median %.6f, of %d", name, all[0], all[len(all)/2], len(all))
	}
}

// sameCore reports whether two items have the same tokens, and the same ones in the core.
func sameCore(a, b features.Item) bool {
	return slices.EqualFunc(a.Tokens, b.Tokens, func(x, y features.Token) bool {
		x.Attention = y.Attention
		return x == y
	})
}

// same compares everything about two items, the choice of the core included.
func same(t *testing.T, what string, a, b features.Item, lowest float64) {
	t.Helper()
	if !sameCore(a, b) {
		t.Fatalf("%s: the tokens or the core differ", what)
	}
	for i, pair := range [][2][]float32{{a.Whole, b.Whole}, {a.Core, b.Core}, {a.Rest, b.Rest}, {a.Vectors, b.Vectors}} {
		if c := cosine(pair[0], pair[1]); !(c >= lowest) {
			t.Errorf("%s: part %d has cosine %.7f", what, i, c)
		}
	}
}

func TestBatchNeighboursChangeNothing(t *testing.T) {
	for _, name := range []string{models.Default, checkpoints + "/openai"} {
		model, encoder := start(t, name, "fp32")
		pairs := readReference(t)[:4]
		together := encode(t, model, encoder, pairs, identity(model))
		for i, pair := range pairs {
			for m, alone := range encode(t, model, encoder, pairs[i:i+1], identity(model)) {
				same(t, pair.File, alone[0], together[m][i], 0.999999)
				if !slices.Equal(alone[0].Texture, together[m][i].Texture) {
					t.Errorf("%s: the texture differs alone and in a batch", pair.File)
				}
			}
		}
	}
}

func TestGraphProjectsAsTheBasisDoes(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	model, encoder := start(t, kit.TinyModel(t, t.TempDir(), 1, nil), "fp32")
	pairs := readReference(t)[:4]
	raw := encode(t, model, encoder, pairs, identity(model))
	var basis [2]*features.Basis
	for m := range basis {
		basis[m] = kit.Must(features.FitBasis(t.Context(), raw[m], identity(model)[m].Positions))(t)
	}
	for m, items := range encode(t, model, encoder, pairs, basis) {
		var squares, n float64
		for i, item := range items {
			same(t, pairs[i].File, item, basis[m].Project(raw[m][i]), 0.99999)
			for _, v := range item.Vectors {
				squares += float64(v * v)
				n++
			}
		}
		if !(math.Abs(squares/n-1) <= 1e-3) {
			t.Errorf("projected tokens have variance %.4f, want 1", squares/n)
		}
	}
}

func TestUnusableCheckpointsAreExplained(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	const probe = "vision_model.head.probe"
	type tensors = map[string]safetensors.TensorView
	rewrite := func(name string, change func(string) string) func(string) {
		return func(dir string) { kit.Write(t, dir, name, change(string(kit.Read(t, dir, name)))) }
	}
	for want, damage := range map[string]func(dir string){
		"has no tensor " + probe: func(dir string) { kit.TinyModel(t, dir, 1, func(all tensors) { delete(all, probe) }) },
		probe + " has shape [32]": func(dir string) {
			kit.TinyModel(t, dir, 1, func(all tensors) { all[probe] = all["text_model.head.bias"] })
		},
		`model_type "bert" is not`:        rewrite("config.json", func(s string) string { return strings.Replace(s, "siglip", "bert", 1) }),
		"a NaFlex checkpoint of SigLIP 2": rewrite("config.json", func(s string) string { return strings.Replace(s, "siglip", "siglip2", 1) }),
		"with 5 heads":                    rewrite("config.json", func(s string) string { return strings.ReplaceAll(s, `heads": 2`, `heads": 5`) }),
		"is not a model's config":         rewrite("config.json", func(s string) string { return s[:20] }),
		`hidden_act "relu" is not supported; use a model with one of gelu,`: rewrite("config.json", func(s string) string {
			return strings.Replace(s, `"patch_size"`, `"hidden_act": "relu", "patch_size"`, 1)
		}),
		"pytorch_model.bin.index.json: no such file":    func(dir string) { kit.OK(t, os.Remove(filepath.Join(dir, "model.safetensors"))) },
		"model.safetensors is cut":                      rewrite("model.safetensors", func(s string) string { return s[:len(s)/2] }),
		"values that are not finite":                    rewrite("model.safetensors", func(s string) string { return s[:len(s)-4] + "\xff\xff\xff\x7f" }),
		"spiece.model or tokenizer.model: no such file": func(dir string) { kit.OK(t, os.Remove(filepath.Join(dir, "spiece.model"))) },
		"the bicubic filter":                            rewrite("preprocessor_config.json", func(s string) string { return `{"resample": 1, ` + s[1:] }),
		"needs images resized to 32 px":                 rewrite("preprocessor_config.json", func(string) string { return "{}" }),
	} {
		dir := kit.TinyModel(t, t.TempDir(), 1, nil)
		damage(dir)
		model, err := models.Load(t.Context(), dir, true, nil)
		if err == nil {
			_, encoder := start(t, dir, "fp32")
			_, err = encoder.Images(t.Context(), [][]uint8{make([]uint8, 32*32*3)}, identity(model)[features.Image])
		}
		kit.WantError(t, err, want)
	}
}
