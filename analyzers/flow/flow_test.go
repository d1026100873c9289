package flow

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
	"github.com/modality-bias-eval/modbias/models/features"
)

const width = 6

func noise(rng *rand.Rand, n int, spread float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(spread * rng.NormFloat64())
	}
	return values
}

func randomPair(rng *rand.Rand) (pair features.Pair) {
	for m, n := range []int{9, 5} {
		pair[m].Vectors = noise(rng, n*width, 1)
		for range n {
			pair[m].Tokens = append(pair[m].Tokens, features.Token{Attention: 0.1 + rng.Float32()})
		}
	}
	return pair
}

// A third of the rows carry their class in one patch, a third in one word, and a third only in the match.
func TestFlowComesFromThePlantedToken(t *testing.T) {
	const n = 600
	rng, task := seeded.Rand(0, ""), detector.Task{}
	pairs, signals := make([]features.Pair, n), make([]detector.Signals, n)
	for i := range pairs {
		sign := float64(i%2*2 - 1)
		task.Sign = append(task.Sign, sign)
		task.Group = append(task.Group, i)
		task.Fold = append(task.Fold, i%detector.Folds)
		pairs[i] = randomPair(rng)
		if i%3 == 2 {
			signals[i].Match = sign
		} else {
			copy(pairs[i][i%3].Vectors[3*width:], []float32{float32(6 * sign), 6})
		}
	}
	model, right, found := kit.Must(Fit(t.Context(), task, signals, pairs, 0))(t), 0, 0
	for i := range pairs {
		var s analyzers.Scores
		model.Score(&pairs[i], signals[i], task.Fold[i], task.Sign[i], &s)
		if (analyzers.Rule{Epsilon: 0.25}).Label(analyzers.Flow, "", &s) == []analyzers.Label{analyzers.UI, analyzers.UT, analyzers.MB}[i%3] {
			right++
		}
		if i%3 < 2 {
			flow := model.Networks[task.Fold[i]].Flow(&pairs[i])[i%3]
			floats.Scale(task.Sign[i], flow)
			if floats.MaxIdx(flow) == 3 {
				found++
			}
		}
	}
	if right < n*90/100 || found < n*2/3*95/100 {
		t.Errorf("%d of %d labels are right, and the flow peaks on %d of %d planted tokens", right, n, found, n*2/3)
	}
}
