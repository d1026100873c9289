package detect

import (
	"math"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

// With fewer texts than components, the SVD loses nothing.
func TestSpellingsHaveTheCosinesOfScikitLearnsTFIDF(t *testing.T) {
	want := testkit.ReadJSON[struct {
		Texts   []string
		Cosines [][]float64
	}](t, "testdata", "spelling.json")
	samples := make([]Sample, len(want.Texts))
	for i, text := range want.Texts {
		samples[i].Caption = text
	}
	speller := testkit.Saved(t, testkit.Must(fitSpeller(t.Context(), samples))(t))
	speller.spell(samples)
	for i, row := range want.Cosines {
		for j, cosine := range row {
			if got := linalg.Dot(samples[i].Vectors[Spelling], samples[j].Vectors[Spelling]); !(math.Abs(float64(got)-cosine) < 1e-3) {
				t.Errorf("%q and %q have the cosine %.4f, want %.4f", want.Texts[i], want.Texts[j], got, cosine)
			}
		}
	}
}
