package baselines

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestKernelScoresEqualScikitLearnsWithoutEachGroup(t *testing.T) {
	want := kit.ReadJSON[struct {
		Rows            [][]float32 // the last few are not learned from
		Classes, Groups []int
		Scores          [][]float64
	}](t, "testdata/kernel.json")
	rows, n := linalg.NewMatrix(len(want.Rows), len(want.Rows[0])), len(want.Classes)
	for i, row := range want.Rows {
		copy(rows.Row(i), row)
	}
	kernel, got, err := FitKernel(rows.Slice(0, n), want.Classes, want.Groups, 3)
	kit.OK(t, err)
	others := kernel.Score(rows.Slice(n, rows.Rows))
	for i := range others.Rows {
		row := others.Row(i)
		got = append(got, []float64{float64(row[0]), float64(row[1]), float64(row[2])})
	}
	for i := range want.Scores {
		if !floats.EqualApprox(got[i], want.Scores[i], 1e-4) {
			t.Errorf("row %d: got %v, want %v", i, got[i], want.Scores[i])
		}
	}
}
