package engine

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func noise(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return values
}

// multiplyIn8Bits multiplies rows by an [output, channel] matrix: by the runtime's kernel, and by ours where it is in use.
func multiplyIn8Bits(t *testing.T, rows, weights []float32, channels int) (map[string][]float32, error) {
	t.Helper()
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	outputs := len(weights) / channels
	factors := slices.Repeat([]float32{1}, channels)
	graph.Scatter(factors) // each is its own inverse
	m := graph.RoundMatrix(weights, factors)
	g := &graph.Builder{}
	weight := func(name string, kind graph.Type, values []float32) graph.Value {
		return g.Weight(name, kind, []int{len(values)}, func() []float32 { return values })
	}
	x := g.RoundRows(g.Input("x", graph.Float32, graph.Any, graph.Any), weight("factors", graph.Float32, factors))
	steps := weight("steps", graph.Float32, m.Steps)
	matrix := g.Transpose(g.Reshape(weight("levels", graph.Int8, m.Levels), outputs, m.Depth), 1, 0)
	g.Output("runtime", g.QuantisedMatMul(x, matrix, steps))
	if graph.UsePanels {
		g.Output("own", g.PanelMatMul(x, weight("panels", graph.Int8, m.Panels()), steps, weight("sums", graph.Float32, m.Sums)))
	}
	session := kit.Must(kit.Must(Start(t.Context(), Target{}, false, nil))(t).Load(g, "test"))(t)
	defer session.Close()
	width := min(channels, len(rows))
	return session.Run(t.Context(), map[string]Input{"x": Feed(rows, len(rows)/width, width)})
}

// The sizes leave remainders of the blocks, the panels, the tiles and the tasks.
func TestEightBitProductsAreCloseToExactOnes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range []struct{ rows, channels, outputs int }{{2, 5, 17}, {7, 128, 32}, {199, 300, 37}, {13, 256, 150}, {32, 128, 16}, {50, 2200, 70}, {81, 128, 100}} {
		rows := noise(rng, size.rows*size.channels)
		weights := noise(rng, size.outputs*size.channels)
		// The first row is turned into the highest level in every channel, which would show a sum that overflows.
		clear(rows[:size.channels])
		signs := slices.Repeat([]float32{1}, size.channels)
		graph.Scatter(signs)
		for i := 0; i < size.channels; i += graph.RotationBlock {
			rows[i] = signs[i]
		}

		got := kit.Must(multiplyIn8Bits(t, rows, weights, size.channels))(t)
		if graph.UsePanels && !slices.Equal(got["own"], got["runtime"]) {
			t.Errorf("%v: our product and the runtime's differ", size)
		}
		for i := range size.rows {
			want := make([]float32, size.outputs)
			for j := range want {
				for k, v := range rows[i*size.channels:][:size.channels] {
					want[j] += v * weights[j*size.channels+k]
				}
			}
			if off := relativeError(got["runtime"][i*size.outputs:], want); !(off < 0.03) {
				t.Errorf("%v: row %d is off by %.3f of its length", size, i, off)
			}
		}
	}
}

// A sum is largest where a row points the way of the weights. Both are chosen here as they are once they are turned.
func TestSumsOfEightBitProductsNeverOverflow(t *testing.T) {
	const channels = 2 * graph.RotationBlock
	signs := slices.Repeat([]float32{1}, channels)
	graph.Scatter(signs)
	var rows []float32
	for _, every := range []int{1, 2, 4, 8, 32, channels} {
		for _, sign := range []float32{1, -1} {
			for i := range channels {
				value := float32(0)
				for j := i / graph.RotationBlock * graph.RotationBlock; j/graph.RotationBlock == i/graph.RotationBlock; j++ {
					if j/2%every == 0 { // every so many pairs are equally large, and the others are zero
						value += 1 - 2*float32(bits.OnesCount(uint(i&j%graph.RotationBlock))%2)
					}
				}
				rows = append(rows, sign*signs[i]*value)
			}
		}
	}
	var want []float32
	for row := range slices.Chunk(rows, channels) {
		for weights := range slices.Chunk(rows, channels) {
			want = append(want, blas32.Dot(blas32.Vector{N: channels, Inc: 1, Data: row}, blas32.Vector{N: channels, Inc: 1, Data: weights}))
		}
	}
	for name, got := range kit.Must(multiplyIn8Bits(t, rows, rows, channels))(t) {
		for i := range want {
			if !(math.Abs(float64(got[i]/want[i]-1)) < 0.05) {
				t.Errorf("the %s product %d is %v, not %v", name, i, got[i], want[i])
			}
		}
	}
}

func relativeError(got, want []float32) float64 {
	var off, length float64
	for i, v := range want {
		off = math.Hypot(off, float64(got[i]-v))
		length = math.Hypot(length, float64(v))
	}
	return off / length
}

func TestEightBitProductsKeepZerosAndValuesThatAreNotFinite(t *testing.T) {
	rows := []float32{0, 0, 1, float32(math.NaN()), float32(math.Inf(-1)), 1}
	for name, got := range kit.Must(multiplyIn8Bits(t, rows, []float32{1, 2}, 2))(t) {
		if got[0] != 0 || linalg.Finite(got[1:2]) || linalg.Finite(got[2:]) {
			t.Errorf("the %s product gives %v", name, got)
		}
	}
}

func TestRowsOfTheWrongWidthAreRefused(t *testing.T) {
	_, err := multiplyIn8Bits(t, []float32{1}, []float32{1, 2}, 2)
	kit.WantError(t, err, "a factor for each channel")
}

// agree runs two ways of computing one thing, and says how far the first is from the second, by its length.
func agree(t *testing.T, g *graph.Builder, ours, runtimes graph.Value, inputs map[string]Input) float64 {
	t.Helper()
	t.Setenv("MODBIAS_CACHE", kit.RuntimeCache(t))
	g.Output("own", ours)
	g.Output("runtime", runtimes)
	session := kit.Must(kit.Must(Start(t.Context(), Target{}, false, nil))(t).Load(g, "test"))(t)
	defer session.Close()
	got := kit.Must(session.Run(t.Context(), inputs))(t)
	return relativeError(got["own"], got["runtime"])
}

func TestTheGELUThatIsRoundedIsTheRuntimes(t *testing.T) {
	const rows, channels = 5, 300
	rng := rand.New(rand.NewPCG(3, 4))
	values := noise(rng, rows*channels)
	copy(values, []float32{-1e6, -40, -9, 0, 9})
	factors := slices.Repeat([]float32{1}, channels)
	m := graph.RoundMatrix(noise(rng, 16*channels), factors)

	g := &graph.Builder{}
	weight := func(name string, kind graph.Type, values []float32) graph.Value {
		return g.Weight(name, kind, []int{len(values)}, func() []float32 { return values })
	}
	x := g.Input("x", graph.Float32, rows, channels)
	bias := weight("bias", graph.Float32, noise(rng, channels))
	ones := weight("factors", graph.Float32, factors)
	steps := weight("steps", graph.Float32, m.Steps)
	matrix := g.Transpose(g.Reshape(weight("levels", graph.Int8, m.Levels), 16, m.Depth), 1, 0)
	fused := g.QuantisedMatMul(g.RoundGELU(x, bias, ones), matrix, steps)
	apart := g.QuantisedMatMul(g.RoundRows(g.TanhGELU(x, bias), ones), matrix, steps)
	// A value on the edge between two levels may go either way.
	if off := agree(t, g, fused, apart, map[string]Input{"x": Feed(values, rows, channels)}); !(off < 1e-3) {
		t.Errorf("the products differ by %g of their length", off)
	}
}
