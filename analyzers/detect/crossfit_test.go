package detect

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

func TestOnlyProblemsAmongManyClassesAreThinnedOut(t *testing.T) {
	for _, c := range []struct {
		classes, members int // of 1,000 rows
		want             float64
	}{
		{0, 10, 1}, {2, 10, 1}, {2, 500, 1}, {2, 990, 1}, {3, 334, 1},
		{20, 50, 100.0 / 950}, {20, 10, 100.0 / 990}, {20, 200, 400.0 / 800}, {20, 600, 1},
	} {
		sign := append(slices.Repeat([]float64{1}, c.members), slices.Repeat([]float64{-1}, 1000-c.members)...)
		if got := (FlowRows{Sign: sign, Classes: c.classes}).outsiderChance(); math.Abs(float64(got)-c.want) > 1e-6 {
			t.Errorf("%d members among %d classes: the chance is %v, want %v", c.members, c.classes, got, c.want)
		}
	}
}

// The members' patches are shifted in one element. Another element is 1 in all patches, and so carries the class's
// rarity, which would be lost if the rows that are seen did not stand in for the others.
func TestThinnedRowsTeachWhatAllRowsDo(t *testing.T) {
	const rows, classes = 2000, 20
	rng := seeded.Rand(0, "")
	r := FlowRows{Match: make([]float64, rows), Sign: slices.Repeat([]float64{-1}, rows)}
	var folds []int
	for i := range rows {
		pair := randomPair(rng)
		for patch := range slices.Chunk(pair[features.Image].Vectors, width) {
			patch[0] = 1
			if i%classes == 0 {
				patch[1]++
				r.Sign[i] = 1
			}
		}
		r.Pairs = append(r.Pairs, pair)
		folds = append(folds, i/classes%Folds)
	}
	fromImage := func(classes int) (flows []float64) {
		r.Classes = classes
		_, net, err := r.CrossFit(t.Context(), folds, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range net {
			flows = append(flows, row[features.Image])
		}
		return flows
	}

	all, thinned := fromImage(2), fromImage(classes)
	if slices.Equal(all, thinned) {
		t.Fatal("no row was passed over")
	}
	if correlation := stat.Correlation(all, thinned, nil); !(correlation > 0.95) {
		t.Errorf("the flows have a correlation of %.3f with those from all rows", correlation)
	}
	if got, want := stat.Mean(thinned, nil), stat.Mean(all, nil); !(math.Abs(got-want) < 0.25*math.Abs(want)) {
		t.Errorf("the mean flow is %.3f, and %.3f from all rows", got, want)
	}
}
