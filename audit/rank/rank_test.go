package rank

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/audit/run"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestFiguresEqualScikitLearnsAndSciPys(t *testing.T) {
	for n, c := range kit.ReadJSON[[]struct {
		Classes []int
		Answers [][]int // by model; -1 is a refusal
		Subsets []struct {
			Weights, Accuracy []float64
			Ranks             []int
			Tau               float64
		}
	}](t, "testdata/reference.json") {
		r, result := &run.Run{}, &Result{Rows: map[string]int{}, Tau: map[string]*float64{}}
		for i, class := range c.Classes {
			r.Samples = append(r.Samples, run.Sample{Class: fmt.Sprint(class), Group: i})
		}
		var models []*model
		for _, answers := range c.Answers {
			m := &model{credit: make([]float32, len(answers))}
			for i, answer := range answers {
				if answer == c.Classes[i] {
					m.credit[i] = 1
				}
			}
			models, result.Models = append(models, m), append(result.Models, m.describe(nil))
		}
		for k, want := range c.Subsets {
			name := []string{All, Matched, Weighted}[k]
			kit.OK(t, result.score(t.Context(), newSubset(name, r, want.Weights), models))
			var accuracies []float64
			var ranks []int
			for _, m := range result.Models {
				accuracies, ranks = append(accuracies, m.Accuracy[name]), append(ranks, m.Rank[name])
			}
			if !floats.EqualApprox(accuracies, want.Accuracy, 1e-8) || !slices.Equal(ranks, want.Ranks) || math.Abs(*result.Tau[name]-want.Tau) > 1e-9 {
				t.Errorf("case %d, %s: %v, %v and %v; want %v, %v and %v", n, name, accuracies, ranks, *result.Tau[name], want.Accuracy, want.Ranks, want.Tau)
			}
		}
	}
}
