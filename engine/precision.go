package engine

import (
	"cmp"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Precision is a kind of arithmetic in which graphs run.
type Precision struct {
	Name string
	Type graph.Type // of the values; with EightBit, of all but the large matrix products
	// EightBit rounds those products' inputs and weights. Our operators for that run only on the CPU.
	EightBit bool
}

// precisions starts with the CPU's default, and then the GPU's.
var precisions = []Precision{
	{Name: "fp32", Type: graph.Float32},
	{Name: "fp16", Type: graph.Float16},
	{Name: "int8", Type: graph.Float32, EightBit: true},
}

// findPrecision gives nil for auto.
func findPrecision(name string) (*Precision, error) {
	names := []string{"auto"}
	for i, p := range precisions {
		if p.Name == name {
			return &precisions[i], nil
		}
		names = append(names, p.Name)
	}
	return nil, fault.OneOf("--precision", cmp.Or(name, "auto"), names...)
}

// Arithmetic is the target's precision.
func (t Target) Arithmetic() Precision { return *cmp.Or(t.precision, &precisions[0]) }

// Precision names it: fp32, fp16 or int8.
func (t Target) Precision() string { return t.Arithmetic().Name }
