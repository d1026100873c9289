package models_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

func TestInt8StaysCloseAndIgnoresNeighbours(t *testing.T) {
	model, encoder := start(t, models.Default, "int8")
	pairs, found := readReference(t), map[string][]float64{}
	var first [2][]features.Item
	for batch := range slices.Chunk(pairs, 8) {
		both := encode(t, model, encoder, batch, identity(model))
		if first[0] == nil {
			first = both
		}
		for m, items := range both {
			for i, got := range items {
				want, name := [2]passes{batch[i].Image, batch[i].Text}[m], features.Modality(m).String()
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
