package engine

import (
	"cmp"

	"golang.org/x/sys/cpu"

	"github.com/modality-bias-eval/modbias/engine/graph"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Precision is a kind of arithmetic in which graphs run.
type Precision struct {
	Name string
	Type graph.Type // of the values; with EightBit, of all but the large matrix products
	// EightBit rounds those products' inputs and weights. Our operators for that run only on the CPU.
	EightBit bool
	// QuickDecoding shrinks large JPEGs as they are decoded. It is for a GPU, which would otherwise wait for the cores.
	QuickDecoding bool
}

var (
	fp32       = &Precision{Name: "fp32", Type: graph.Float32}
	fp16       = &Precision{Name: "fp16", Type: graph.Float16, QuickDecoding: true}
	eightBit   = &Precision{Name: "int8", Type: graph.Float32, EightBit: true}
	precisions = []*Precision{fp32, fp16, eightBit}
)

// fastest is what auto stands for. The operators of int8 are tuned for x86 processors from AVX2 on.
func (t Target) fastest() *Precision {
	switch {
	case t.cuda():
		return fp16
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA:
		return eightBit
	}
	return fp32
}

// In is the target in another precision.
func (t Target) In(precision string) (_ Target, err error) {
	t.precision, err = findPrecision(precision)
	return t, err
}

// findPrecision gives nil for auto.
func findPrecision(name string) (*Precision, error) {
	names := []string{"auto"}
	for _, p := range precisions {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return nil, fault.OneOf("--precision", cmp.Or(name, "auto"), names...)
}

// Arithmetic is the target's precision.
func (t Target) Arithmetic() Precision { return *cmp.Or(t.precision, fp32) }

// Precision names it: fp32, fp16 or int8.
func (t Target) Precision() string { return t.Arithmetic().Name }
