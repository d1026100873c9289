package detect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/internal/seeded"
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
				attention = append(attention, math.Exp(score)*float64(token.Attention)/prior)
				values = append(values, value)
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
	network := FlowNetwork{[2][]float32{noise(rng, width*lanes, 0.5), noise(rng, width*lanes, 0.5)}}
	weights := wide(network.Weights[:]...)

	attention, values := attend(weights, &pair)
	slopes := fd.Gradient(nil, func(a []float64) float64 { return floats.Dot(a, values) }, attention, central)
	flows := network.Flow(&pair)
	for token, got := range slices.Concat(flows[:]...) {
		if want := floats.Dot(attention[token*heads:][:heads], slopes[token*heads:][:heads]); math.Abs(got-want) > 1e-5 {
			t.Errorf("token %d has flow %v, want %v", token, got, want)
		}
	}

	var p flowPass
	s, gradient := newSample(&pair), FlowNetwork{[2][]float32{make([]float32, width*lanes), make([]float32, width*lanes)}}
	network.forward(&s, &p)
	p.backward(&s, 1, &gradient)
	want := fd.Gradient(nil, func(w []float64) float64 { return floats.Dot(attend(w, &pair)) }, weights, central)
	if got := wide(gradient.Weights[:]...); !floats.EqualApprox(got, want, 1e-5) {
		t.Errorf("the weights' gradient is off by %g", floats.Distance(got, want, math.Inf(1)))
	}
}

// Each kernel is compared with the definition, so the test bites on a machine that has only the plain one.
func TestKernelsAgree(t *testing.T) {
	const depth = 7
	rng := seeded.Rand(0, "")
	for name, kernel := range map[string]func(dst, a []float32, rowStep, depthStep int, b []float32){"chosen": mulAdd, "plain": mulAddPlain} {
		for rows := 1; rows <= 9; rows++ {
			for _, steps := range [][2]int{{depth, 1}, {1, rows}} {
				a, b, got := noise(rng, rows*depth, 1), noise(rng, depth*lanes, 1), noise(rng, rows*lanes, 1)
				want := wide(got)
				for at := range want {
					for k := range depth {
						want[at] += float64(a[at/lanes*steps[0]+k*steps[1]]) * float64(b[k*lanes+at%lanes])
					}
				}
				kernel(got, a, steps[0], steps[1], b)
				if !floats.EqualApprox(wide(got), want, 1e-5) {
					t.Errorf("the %s kernel, %d rows, steps %v: got %v, want %v", name, rows, steps, got, want)
				}
			}
		}
	}
}
