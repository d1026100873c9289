package models_test

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

type passes struct {
	Whole, Core, Rest, Attention []float32
	FirstToken                   []float32 `json:"first_token"`
}

type referencePair struct {
	File, Caption string
	Image, Text   passes
}

// readReference reads what scripts/reference_model.py wrote. MODBIAS_PASSES names a larger set than the stored one.
func readReference(t *testing.T) []referencePair {
	t.Helper()
	path := cmp.Or(os.Getenv("MODBIAS_PASSES"), "testdata/passes.json")
	var pairs []referencePair
	if err := json.Unmarshal(must(os.ReadFile(path))(t), &pairs); err != nil || len(pairs) == 0 {
		t.Fatalf("%s holds no pairs: %v", path, err)
	}
	for i := range pairs {
		pairs[i].File = filepath.Join(filepath.Dir(path), pairs[i].File)
	}
	return pairs
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func start(t *testing.T, name, precision string) (*models.Model, *models.Encoder) {
	t.Helper()
	model := must(models.Load(t.Context(), name, false, nil))(t)
	target := must(engine.Choose("cpu", precision))(t)
	encoder := model.Encoder(must(engine.Start(t.Context(), target, false, nil))(t))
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
		images = append(images, must(m.Pixels().Prepare(must(os.ReadFile(p.File))(t)))(t))
		captions = append(captions, must(m.Tokenizer().Split(p.Caption))(t))
	}
	return [2][]features.Item{
		must(e.Images(t.Context(), images, basis[features.Image]))(t),
		must(e.Texts(t.Context(), captions, basis[features.Text]))(t),
	}
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range max(len(a), len(b)) {
		x, y := float64(a[i]), float64(b[i])
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return ab / math.Sqrt(aa*bb)
}

func TestPassesMatchTransformers(t *testing.T) {
	model, encoder := start(t, models.Default, "fp32")
	found := map[string][]float64{}
	for batch := range slices.Chunk(readReference(t), 8) {
		for m, items := range encode(t, model, encoder, batch, identity(model)) {
			for i, got := range items {
				want := [2]passes{batch[i].Image, batch[i].Text}[m]
				var gotAttention, wantAttention []float32
				for _, token := range got.Tokens {
					gotAttention, wantAttention = append(gotAttention, token.Attention), append(wantAttention, want.Attention[token.Position])
				}
				for name, c := range map[string]float64{
					"whole": cosine(got.Whole, want.Whole), "core": cosine(got.Core, want.Core), "rest": cosine(got.Rest, want.Rest),
					"attention": cosine(gotAttention, wantAttention), "token": cosine(got.Vectors[:got.Width()], want.FirstToken),
				} {
					name = features.Modality(m).String() + " " + name
					found[name] = append(found[name], c)
					if !(c >= 0.999) {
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
