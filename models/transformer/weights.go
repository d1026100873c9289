// Package transformer holds the layers that encoder architectures share, as pieces of an ONNX graph.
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
	prefix     string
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

// matrix declares the weight of a PyTorch linear layer, turned so that inputs multiply it from the left.
func (s Scope) matrix(in, out int) graph.Value {
	read := s.Tensor("weight", out, in)
	return s.Derived("weight", []int{in, out}, func() []float32 { return Transpose(read(), out, in) })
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
