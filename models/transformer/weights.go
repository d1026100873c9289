package transformer

import (
	"slices"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/models/checkpoint"
)

// Scope turns a checkpoint's tensors, below a prefix of their names, into a graph's weights.
// What is missing or misshapen shows in the checkpoint's Err.
type Scope struct {
	Graph      *graph.Builder
	Checkpoint *checkpoint.Weights
	Type       graph.Type
	// Ranges, unless nil, makes the layers of a Stack compute in 8 bits, or report what that needs. Attention and
	// norms are then by modbias's own operators.
	Ranges *Ranges
	// Unfused builds attention from plain operators. On CUDA the fused one does not run without cuDNN.
	Unfused bool
	// Flash overrides Unfused with operators that are fast on CUDA and need no cuDNN: opset 23's attention, and a norm
	// that adds the residual itself. Older runtimes lack the first, and have a fault in the second's fp16.
	Flash   bool
	prefix  string
	inStack bool
}

// In narrows the scope.
func (s Scope) In(name string) Scope {
	s.prefix += name + "."
	return s
}

// Tensor checks a tensor's shape and returns its reader.
func (s Scope) Tensor(name string, shape ...int) func() []float32 {
	return s.Checkpoint.Tensor(s.prefix+name, shape...)
}

// Derived declares a weight that is computed from tensors.
func (s Scope) Derived(name string, shape []int, load func() []float32) graph.Value {
	return s.Graph.Weight(s.prefix+name, s.Type, shape, load)
}

// Weight declares a tensor as it is.
func (s Scope) Weight(name string, shape ...int) graph.Value {
	return s.Derived(name, shape, s.Tensor(name, shape...))
}

// Matrix declares the weight of a PyTorch linear layer, turned so that inputs multiply it from the left.
func (s Scope) Matrix(name string, in, out int) graph.Value {
	read := s.Tensor(name, out, in)
	return s.Derived(name, []int{in, out}, func() []float32 { return Transpose(read(), out, in) })
}

// A product is one or more matrices that multiply the same input.
type product interface {
	// of prepares the input, and returns its product with each matrix on demand.
	of(g *graph.Builder, x graph.Value) func(matrix int) graph.Value
}

// product declares the named matrices, in 8 bits if the scope asks for that.
func (s Scope) product(in, out int, names ...string) product {
	needsRanges := s.inStack && s.Ranges != nil
	if needsRanges && !s.Ranges.Observing {
		return s.quantised(in, out, names)
	}
	p := &floating{name: s.prefix}
	for _, name := range names {
		p.matrices = append(p.matrices, s.Matrix(name, in, out))
	}
	if needsRanges {
		p.observer = s.Ranges
		p.width = in
	}
	return p
}

// floating is a product in floating point.
type floating struct {
	matrices []graph.Value

	observer *Ranges // nil unless the input is to be reported
	name     string
	width    int
}

func (p *floating) of(g *graph.Builder, x graph.Value) func(int) graph.Value {
	if p.observer != nil {
		p.observer.watch(g, p.name, p.width, x)
	}
	return func(i int) graph.Value { return g.MatMul(x, p.matrices[i]) }
}

// joined declares several vectors of one length, end to end.
func (s Scope) joined(name string, length int, parts ...string) graph.Value {
	var readers []func() []float32
	for _, part := range parts {
		readers = append(readers, s.Tensor(part, length))
	}
	return s.Derived(name, []int{length * len(parts)}, func() (all []float32) {
		for _, read := range readers {
			all = slices.Concat(all, read())
		}
		return all
	})
}

// Transpose turns a row-major matrix.
func Transpose(m []float32, rows, cols int) []float32 {
	const tile = 16 // rows that share a cache line of the result
	out := make([]float32, len(m))
	for top := 0; top < rows; top += tile {
		for c := range cols {
			for r := top; r < min(rows, top+tile); r++ {
				out[c*rows+r] = m[r*cols+c]
			}
		}
	}
	return out
}
