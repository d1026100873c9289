// Package graph builds ONNX graphs. It knows the few operators that transformer encoders need, and keeps to
// forms that both the CPU and the CUDA provider run: opset 17, no convolutions or reductions, no Shape.
// Only the 8-bit operators are for the CPU alone, and only FlashAttention needs a later opset.
package graph

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// Type is an ONNX element type.
type Type int

// The element types in use, with ONNX's numbers.
const (
	Float32 Type = 1
	Uint8   Type = 2
	Int8    Type = 3
	Int64   Type = 7
	Float16 Type = 10
)

// Any stands for a dimension whose size is known only when the graph runs.
const Any = -1

// Value is a tensor in a graph.
type Value struct {
	name string
	typ  Type
}

// Type is the value's element type.
func (v Value) Type() Type { return v.typ }

// Builder collects a graph's nodes. The zero value is an empty graph.
type Builder struct {
	body            message
	inputs, outputs []string
	weights         []weight
	byName          map[string]Value
	values          int
	opset           int // unless 0, what some node needs
	results         []Value
	hasOwn          bool // it has operators of our own
}

// Input declares what the caller feeds.
func (g *Builder) Input(name string, t Type, shape ...int) Value {
	g.inputs = append(g.inputs, name)
	g.body = g.body.child(graphInput, valueInfo(name, t, shape))
	return Value{name, t}
}

// Output declares a result, which is always float32.
func (g *Builder) Output(name string, v Value) {
	g.outputs = append(g.outputs, name)
	g.body = g.body.child(graphNode, node("", "Identity", []Value{g.Cast(v, Float32)}, []string{name}, nil))
	g.body = g.body.child(graphOutput, valueInfo(name, Float32, nil))
}

// Inputs names the inputs in the order of their declaration.
func (g *Builder) Inputs() []string { return g.inputs }

// Outputs names the outputs in the order of their declaration.
func (g *Builder) Outputs() []string { return g.outputs }

// Results lists what the nodes so far compute.
func (g *Builder) Results() []Value { return slices.Clone(g.results) }

func (g *Builder) fresh(kind string) string {
	g.values++
	return fmt.Sprintf("%s_%d", kind, g.values)
}

// op adds a node whose one result has the type of its first input.
func (g *Builder) op(domain, kind string, inputs []Value, attributes ...message) Value {
	return g.typed(inputs[0].typ, domain, kind, inputs, attributes...)
}

func (g *Builder) typed(t Type, domain, kind string, inputs []Value, attributes ...message) Value {
	out := Value{g.fresh(kind), t}
	g.body = g.body.child(graphNode, node(domain, kind, inputs, []string{out.name}, attributes))
	g.results = append(g.results, out)
	return out
}

// Ints is a constant list of indices or sizes.
func (g *Builder) Ints(values ...int) Value {
	var raw []byte
	for _, v := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(v))
	}
	out := Value{g.fresh("ints"), Int64}
	g.body = g.body.child(graphInitializer, tensor(out, []int{len(values)}).child(tensorRawData, raw))
	return out
}
