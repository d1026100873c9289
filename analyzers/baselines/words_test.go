package baselines

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestProbabilitiesEqualScikitLearns(t *testing.T) {
	for _, want := range kit.ReadJSON[[]struct {
		Captions         []string // the last few are not learned from
		Classes          []int
		Weights          []float64
		LogProbabilities [][]float64
	}](t, "testdata/sklearn.json") {
		var examples []WordsExample
		for i, class := range want.Classes {
			examples = append(examples, WordsExample{CountWords(want.Captions[i]), class, want.Weights[i]})
		}
		d := kit.Must(FitWords(t.Context(), examples, slices.Max(want.Classes)+1))(t)
		for i, logP := range want.LogProbabilities {
			caption := want.Captions[len(examples)+i]
			if got := d.LogProbabilities(CountWords(caption)); !floats.EqualApprox(got, logP, 1e-3) {
				t.Errorf("%q: got %v, want %v", caption, got, logP)
			}
		}
	}
}

func TestScriptsWithoutSpacesHaveWordsToo(t *testing.T) {
	if got := split("A iPhone新闻, हिन्दी"); !slices.Equal(got, []string{"iphone", "新", "闻", "हिन्दी"}) {
		t.Errorf("got %q", got)
	}
}
