package graph

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// alignment puts each weight on a cache line of its own in the mapped file.
const alignment = 64

var elementFormats = map[Type]struct {
	size   int
	append func([]byte, []float32) []byte
}{Float32: {4, linalg.AppendFloat32}, Float16: {2, linalg.AppendFloat16}, Int8: {1, appendBytes}, Uint8: {1, appendBytes}}

func appendBytes(dst []byte, whole []float32) []byte {
	for _, v := range whole {
		dst = append(dst, byte(int(v)))
	}
	return dst
}

type weight struct {
	Value
	shape          []int
	offset, length int
	load           func() []float32
}

// Weight declares a constant of any type but Int64. Weights live in a file beside the graph, so a model may
// pass protobuf's 2 GB limit, and load is called only when that file is written. Declaring a name again returns
// the same constant.
func (g *Builder) Weight(name string, t Type, shape []int, load func() []float32) Value {
	if v, ok := g.byName[name]; ok {
		return v
	}
	length := elementFormats[t].size
	for _, size := range shape {
		length *= size
	}
	v := Value{name, t}
	offset := (g.WeightsSize() + alignment - 1) / alignment * alignment
	g.weights = append(g.weights, weight{v, shape, offset, length, load})
	if g.byName == nil {
		g.byName = map[string]Value{}
	}
	g.byName[name] = v
	return v
}

// Constant declares a weight whose every element is value.
func (g *Builder) Constant(value float32, t Type, shape ...int) Value {
	return g.Weight(fmt.Sprint("constant ", value, t, shape), t, shape, func() []float32 {
		n := 1
		for _, size := range shape {
			n *= size
		}
		return slices.Repeat([]float32{value}, n)
	})
}

// WeightsSize is the length of what WriteWeights writes.
func (g *Builder) WeightsSize() int {
	if len(g.weights) == 0 {
		return 0
	}
	last := g.weights[len(g.weights)-1]
	return last.offset + last.length
}

// WeightsLayout names the weights and their places. Graphs with the same layout can share a file.
func (g *Builder) WeightsLayout() (layout []byte) {
	for _, w := range g.weights {
		layout = fmt.Appendf(layout, "%q %d %v\n", w.name, w.typ, w.shape)
	}
	return layout
}

// WriteWeights writes the file that Model refers to.
func (g *Builder) WriteWeights(w io.Writer) error {
	// A multilingual vocabulary's embedding takes 0.8 GB, and is not to be held a second time as bytes.
	const valuesAtOnce = 1 << 20
	var buffer []byte
	at := 0
	for _, weight := range g.weights {
		format := elementFormats[weight.typ]
		values := weight.load()
		if len(values)*format.size != weight.length {
			return fmt.Errorf("weight %s does not have its declared shape %v", weight.name, weight.shape)
		}
		if _, err := w.Write(make([]byte, weight.offset-at)); err != nil {
			return err
		}
		for part := range slices.Chunk(values, valuesAtOnce) {
			buffer = format.append(buffer[:0], part)
			if _, err := w.Write(buffer); err != nil {
				return err
			}
		}
		at = weight.offset + weight.length
	}
	return nil
}

// Model encodes the graph as an ONNX model whose weights lie in the named file.
func (g *Builder) Model(weightsFile string) []byte {
	body := slices.Clone(g.body)
	for _, w := range g.weights {
		body = body.child(graphInitializer, tensor(w.Value, w.shape).number(tensorLocation, locationExternal).
			child(tensorExternalData, entry("location", weightsFile)).
			child(tensorExternalData, entry("offset", strconv.Itoa(w.offset))).
			child(tensorExternalData, entry("length", strconv.Itoa(w.length))))
	}
	return model(body, max(g.opset, baseOpset))
}
