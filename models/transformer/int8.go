package transformer

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/modality-bias-eval/modbias/engine/graph"
)

// Ranges holds the ranges that 8-bit arithmetic needs: how large each input channel of a stack's matrices gets.
// It has nothing to do with the calibration that turns scores into probabilities.
//
// A few channels are far larger than the others, and would leave those hardly any of a row's 256 levels. So each
// channel is divided by a factor, and the weights that read it are multiplied to match.
type Ranges struct {
	// Observing builds a floating-point graph with extra outputs for Observe. Otherwise the graph is in
	// 8 bits, and observing must be over before its weights are written.
	Observing bool

	peaks   map[string][]float32 // by product: each input channel's largest magnitude so far
	watched [][]float32          // the same slices, one for each extra output
}

func watchedOutput(i int) string { return fmt.Sprint("watched ", i) }

// watch makes x, the input of the named product, an output of the graph.
func (c *Ranges) watch(g *graph.Builder, name string, width int, x graph.Value) {
	if c.peaks == nil {
		c.peaks = map[string][]float32{}
	}
	if c.peaks[name] == nil {
		c.peaks[name] = make([]float32, width)
	}
	g.Output(watchedOutput(len(c.watched)), x)
	c.watched = append(c.watched, c.peaks[name])
}

// Observe widens the ranges to hold the outputs of one run of the observing graph.
func (c *Ranges) Observe(outputs map[string][]float32) {
	for i, peaks := range c.watched {
		raisePeaks(peaks, outputs[watchedOutput(i)])
	}
}

// raisePeaks lifts each peak to the largest magnitude in its column.
func raisePeaks(peaks, matrix []float32) {
	for row := range slices.Chunk(matrix, len(peaks)) {
		for i, v := range row {
			peaks[i] = max(peaks[i], v, -v)
		}
	}
}

// smoothingFactors splits each channel's range evenly between inputs and weights. They are rounded to powers of the fourth
// root of two, so that the last bits of another processor's arithmetic seldom change them.
//
// A channel that stayed quiet while it was observed may still fire on real inputs, and a small factor would then blow it
// up. So no peak counts as less than their root mean square.
func smoothingFactors(inputPeaks, weightPeaks []float32) []float32 {
	const least = 1e-5
	squares := 0.0
	for _, peak := range inputPeaks {
		squares += float64(peak) * float64(peak)
	}
	usual := float32(max(least, math.Sqrt(squares/float64(len(inputPeaks)))))
	out := make([]float32, len(inputPeaks))
	for i := range out {
		ratio := float64(max(inputPeaks[i], usual) / max(weightPeaks[i], least))
		out[i] = float32(math.Exp2(math.Round(4*math.Log2(ratio)/2) / 4))
	}
	return out
}

// quantised is a product in 8 bits.
type quantised struct {
	smoothing graph.Value
	matrices  []roundedMatrix
}

// A roundedMatrix multiplies rows that have been rounded.
type roundedMatrix func(g *graph.Builder, x graph.Quantised) graph.Value

func (s Scope) quantised(in, out int, names []string) *quantised {
	var readers []func() []float32
	for _, name := range names {
		readers = append(readers, s.Tensor(name, out, in))
	}
	factors := sync.OnceValue(func() []float32 {
		weightPeaks := make([]float32, in)
		for _, read := range readers {
			raisePeaks(weightPeaks, read())
		}
		factors := smoothingFactors(s.Ranges.peaks[s.prefix], weightPeaks)
		graph.Scatter(factors)
		return factors
	})
	q := &quantised{}
	q.smoothing = s.Derived("smoothing", []int{in}, func() (inverse []float32) {
		for _, f := range factors() {
			inverse = append(inverse, 1/f)
		}
		return inverse
	})
	for i, name := range names {
		round := func() graph.RoundedMatrix { return graph.RoundMatrix(readers[i](), factors()) }
		q.matrices = append(q.matrices, s.roundedMatrix(name, in, out, round))
	}
	return q
}

// roundedMatrix declares a matrix in the layout that this processor multiplies fastest.
func (s Scope) roundedMatrix(name string, in, out int, round func() graph.RoundedMatrix) roundedMatrix {
	// Weights are written in the order of their declaration, so the levels' turn leaves these for the next two.
	var columnSteps, columnSums []float32
	declare := func(shape []int, layOut func(graph.RoundedMatrix) []float32) (levels, steps graph.Value) {
		levels = s.Graph.Weight(s.prefix+name, graph.Int8, shape, func() []float32 {
			m := round()
			columnSteps, columnSums = m.Steps, m.Sums
			return layOut(m)
		})
		return levels, s.Derived(name+".steps", []int{out}, func() []float32 { return columnSteps })
	}
	if graph.UsePanels {
		panels, steps := declare([]int{graph.PanelsSize(in, out)}, graph.RoundedMatrix.Panels)
		sums := s.Derived(name+".sums", []int{out}, func() []float32 { return columnSums })
		return func(g *graph.Builder, x graph.Quantised) graph.Value { return g.PanelMatMul(x, panels, steps, sums) }
	}
	transposed := func(m graph.RoundedMatrix) []float32 { return Transpose(m.Levels, out, m.Depth) }
	matrix, steps := declare([]int{graph.PaddedDepth(in), out}, transposed)
	return func(g *graph.Builder, x graph.Quantised) graph.Value { return g.QuantisedMatMul(x, matrix, steps) }
}

func (q *quantised) of(g *graph.Builder, x graph.Value) func(int) graph.Value {
	rounded := g.RoundRows(x, q.smoothing)
	return func(i int) graph.Value { return q.matrices[i](g, rounded) }
}

// ofGELU multiplies the tanh GELU of x by the first matrix. These are a layer's widest rows, and are read only once.
func (q *quantised) ofGELU(g *graph.Builder, x term) graph.Value {
	return q.matrices[0](g, g.RoundGELU(x.product, x.bias, q.smoothing))
}
