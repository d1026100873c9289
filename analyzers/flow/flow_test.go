package flow

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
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

// attend and logit are the network as the docs define it, in float64, with the attention as a variable of its own.
func attend(weights []float64, pair *features.Pair) (attention, values []float64) {
	totals := make([]float64, heads)
	for m, item := range pair {
		prior := 0.0
		for _, token := range item.Tokens {
			prior += float64(token.Attention)
		}
		for t, token := range item.Tokens {
			for h := range heads {
				var score, value float64
				for d, x := range item.Vectors[t*width:][:width] {
					score, value = score+float64(x)*weights[(m*width+d)*lanes+h], value+float64(x)*weights[(m*width+d)*lanes+heads+h]
				}
				attention, values = append(attention, math.Exp(score)*float64(token.Attention)/prior), append(values, value)
				totals[h] += attention[len(attention)-1]
			}
		}
	}
	for i := range attention {
		attention[i] /= totals[i%heads]
	}
	return attention, values
}

func wide(parts ...[]float32) (all []float64) {
	for _, v := range slices.Concat(parts...) {
		all = append(all, float64(v))
	}
	return all
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	rng, central := seeded.Rand(0, ""), &fd.Settings{Formula: fd.Central}
	pair := randomPair(rng)
	network := Network{[2][]float32{noise(rng, width*lanes, 0.5), noise(rng, width*lanes, 0.5)}}
	weights := wide(network.Weights[:]...)

	attention, values := attend(weights, &pair)
	slopes := fd.Gradient(nil, func(a []float64) float64 { return floats.Dot(a, values) }, attention, central)
	flows := network.Flow(&pair)
	for token, got := range slices.Concat(flows[:]...) {
		if want := floats.Dot(attention[token*heads:][:heads], slopes[token*heads:][:heads]); math.Abs(got-want) > 1e-5 {
			t.Errorf("token %d has flow %v, want %v", token, got, want)
		}
	}

	var p pass
	s, gradient := newSample(&pair), Network{[2][]float32{make([]float32, width*lanes), make([]float32, width*lanes)}}
	network.forward(&s, &p)
	p.backward(&s, 1, &gradient)
	want := fd.Gradient(nil, func(w []float64) float64 { return floats.Dot(attend(w, &pair)) }, weights, central)
	if got := wide(gradient.Weights[:]...); !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("the weights' gradient is off by %g", floats.Distance(got, want, math.Inf(1)))
	}
}

func TestKernelsAgree(t *testing.T) {
	rng := seeded.Rand(0, "")
	for rows := 1; rows <= 9; rows++ {
		for _, steps := range [][2]int{{7, 1}, {1, rows}} {
			a, b, got := noise(rng, rows*7, 1), noise(rng, 7*lanes, 1), noise(rng, rows*lanes, 1)
			want := slices.Clone(got)
			mulAdd(got, a, steps[0], steps[1], b)
			mulAddPlain(want, a, steps[0], steps[1], b)
			if !floats.EqualApprox(wide(got), wide(want), 1e-5) {
				t.Errorf("%d rows, steps %v: got %v, want %v", rows, steps, got, want)
			}
		}
	}
}

// A third of the rows carry their class in one patch, a third in one word, and a third only in the match.
func TestFlowComesFromThePlantedToken(t *testing.T) {
	const n = 600
	rng, task := seeded.Rand(0, ""), detector.Task{}
	pairs, signals := make([]features.Pair, n), make([]detector.Signals, n)
	for i := range pairs {
		sign := float64(i%2*2 - 1)
		task.Sign, task.Group, task.Fold = append(task.Sign, sign), append(task.Group, i), append(task.Fold, i%detector.Folds)
		if pairs[i] = randomPair(rng); i%3 == 2 {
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
			if floats.Scale(task.Sign[i], flow); floats.MaxIdx(flow) == 3 {
				found++
			}
		}
	}
	if right < n*90/100 || found < n*2/3*95/100 {
		t.Errorf("%d of %d labels are right, and the flow peaks on %d of %d planted tokens", right, n, found, n*2/3)
	}
}
