package engine

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// fed declares inputs of random values that are the same on every machine.
type fed struct {
	*graph.Builder
	rng    *rand.PCG
	inputs map[string]Input
}

func newFed() fed { return fed{&graph.Builder{}, rand.NewPCG(5, 6), map[string]Input{}} }

// random has values between -limit and limit.
func (f fed) random(limit float32, shape ...int) graph.Value {
	size := 1
	for _, n := range shape {
		size *= n
	}
	values := make([]float32, size)
	for i := range values {
		values[i] = float32(int32(f.rng.Uint64())) / (1 << 31) * limit
	}
	name := fmt.Sprint("input ", len(f.inputs))
	f.inputs[name] = Feed(values, shape...)
	return f.Input(name, graph.Float32, shape...)
}

// The sizes leave remainders of the lanes and the tiles. The largest values would overflow a careless softmax. A key's
// peak has some 4,000 levels, so the error grows with the scores. The 8-bit products around it cost about 1e-2.
func TestOurAttentionIsTheRuntimes(t *testing.T) {
	for _, c := range []struct {
		queries, keys, heads, width int
		limit                       float32
		most                        float64
	}{{1, 1, 1, 1, 1, 1e-5}, {3, 50, 2, 5, 2, 3e-4}, {196, 196, 3, 64, 2, 3e-4}, {17, 7, 2, 72, 12, 2e-3}} {
		g := newFed()
		hidden := c.heads * c.width
		query, key, value := g.random(c.limit, 2, c.queries, hidden), g.random(c.limit, 2, c.keys, hidden), g.random(1, 2, c.keys, hidden)
		biases := g.random(1, 3*hidden)
		ours, theirs := g.OwnAttention(query, key, value, biases, c.heads, 0, 0), g.Attention(query, key, value, biases, c.heads)
		if off := agree(t, g.Builder, ours, theirs, g.inputs); !(off < c.most) {
			t.Errorf("%v: the results differ by %g of their length", c, off)
		}
	}
}

func TestSequencesThatAttendApartGiveWhatEachWouldAlone(t *testing.T) {
	g := newFed()
	query, key, value, biases := g.random(2, 2, 20, 12), g.random(2, 2, 40, 12), g.random(1, 2, 40, 12), g.random(1, 36)
	alone := func(queryFrom, queryTo, from, to int) graph.Value {
		return g.OwnAttention(g.Slice(query, 1, queryFrom, queryTo), g.Slice(key, 1, from, to), g.Slice(value, 1, from, to), biases, 2, 0, 0)
	}
	apart := g.OwnAttention(query, key, value, biases, 2, 3, 17)
	if off := agree(t, g.Builder, apart, g.Concat(1, alone(0, 3, 0, 17), alone(3, 20, 17, 40)), g.inputs); off != 0 {
		t.Errorf("the results differ by %g of their length", off)
	}
}

// With every level at its peak, the first key scores the most that there can be, and the second the least.
func TestAttentionNeitherOverflowsNorLosesANaN(t *testing.T) {
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	const width = 64
	g := newFed()
	rows := func(name string, values ...float32) graph.Value {
		var all []float32
		for _, v := range values {
			all = append(all, slices.Repeat([]float32{v}, width)...)
		}
		g.inputs[name] = Feed(all, 1, len(values), width)
		return g.Input(name, graph.Float32, 1, len(values), width)
	}
	query, key, value := rows("query", 50, -50, float32(math.NaN())), rows("key", 50, -50), rows("value", 7, -7)
	g.Output("out", g.OwnAttention(query, key, value, rows("biases", 0, 0, 0), 1, 0, 0))
	session := kit.Must(kit.Must(Start(t.Context(), Target{}, false, nil))(t).Load(g.Builder, "test"))(t)
	defer session.Close()
	out := kit.Must(session.Run(t.Context(), g.inputs))(t)["out"]
	if !(math.Abs(float64(out[0]-7)) < 1e-5 && math.Abs(float64(out[width]+7)) < 1e-5) || linalg.Finite(out[2*width:]) {
		t.Errorf("the queries gather %v, %v and %v, not 7, -7 and NaN", out[0], out[width], out[2*width])
	}
}

func TestOurNormsAreTheRuntimes(t *testing.T) {
	for _, width := range []int{3, 64, 300} {
		g := newFed()
		x, skip := g.random(1, 2, 101, width), g.random(50, 2, 101, width)
		bias, scale, shift := g.random(1, width), g.random(1, width), g.random(1, width)
		normed, sum := g.OwnSkipLayerNorm(x, bias, skip, scale, shift, 1e-6)
		ours := g.Concat(0, g.OwnLayerNorm(x, scale, shift, 0.1), normed, g.Sub(sum, skip))
		total := g.Add(skip, g.Add(x, bias))
		theirs := g.Concat(0, g.LayerNorm(x, scale, shift, 0.1), g.LayerNorm(total, scale, shift, 1e-6), g.Sub(total, skip))
		if off := agree(t, g.Builder, ours, theirs, g.inputs); !(off < 1e-5) {
			t.Errorf("at a width of %d, the results differ by %g of their length", width, off)
		}
	}
}

// Machines may fill one store together, so a layer in int8 must give the same bits on each. The sum is what the
// operators gave when the features got their version: a change to it needs a new features.VersionIn.
func TestALayerInEightBitsHasTheSameBitsOnEveryProcessor(t *testing.T) {
	const rows, hidden, want = 37, 160, "c8da7ca4249a9624"
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	g := newFed()
	weights := make([]float32, hidden*hidden)
	for i := range weights {
		weights[i] = float32(int8(g.rng.Uint64())) / 1024
	}
	m := graph.RoundMatrix(weights, slices.Repeat([]float32{1}, hidden))
	levels := g.Weight("levels", graph.Int8, []int{hidden, m.Depth}, func() []float32 { return m.Levels })
	steps := g.Weight("steps", graph.Float32, []int{hidden}, func() []float32 { return m.Steps })
	multiply := func(x graph.Quantised) graph.Value { return g.QuantisedMatMul(x, g.Transpose(levels, 1, 0), steps) }
	vector := func() graph.Value { return g.random(2, hidden) }

	x := g.random(3, 2, rows, hidden)
	projected := multiply(g.RoundRows(g.OwnLayerNorm(x, vector(), vector(), 1e-6), vector()))
	mixed := g.OwnAttention(projected, x, projected, g.random(1, 3*hidden), 4, 0, 0)
	normed, _ := g.OwnSkipLayerNorm(mixed, vector(), x, vector(), vector(), 1e-6)
	g.Output("out", g.Add(normed, multiply(g.RoundGELU(normed, vector(), vector()))))
	session := kit.Must(kit.Must(Start(t.Context(), Target{}, false, nil))(t).Load(g.Builder, "test"))(t)
	defer session.Close()
	out := kit.Must(session.Run(t.Context(), g.inputs))(t)["out"]
	if got := fmt.Sprintf("%.8x", sha256.Sum256(linalg.AppendFloat32(nil, out))); got != want || !linalg.Finite(out) {
		t.Errorf("the layer's result has the sum %s, not %s", got, want)
	}
}
