package graph

// Add is a + b, with broadcasting.
func (g *Builder) Add(a, b Value) Value { return g.op("", "Add", []Value{a, b}) }

// Sub is a - b, with broadcasting.
func (g *Builder) Sub(a, b Value) Value { return g.op("", "Sub", []Value{a, b}) }

// Mul is the elementwise product, with broadcasting.
func (g *Builder) Mul(a, b Value) Value { return g.op("", "Mul", []Value{a, b}) }

// MatMul is the matrix product over the last two axes.
func (g *Builder) MatMul(a, b Value) Value { return g.op("", "MatMul", []Value{a, b}) }

// Softmax normalises the last axis.
func (g *Builder) Softmax(x Value) Value { return g.op("", "Softmax", []Value{x}) }

// LayerNorm standardises the last axis, then scales and shifts it.
func (g *Builder) LayerNorm(x, scale, shift Value, epsilon float32) Value {
	return g.op("", "LayerNormalization", []Value{x, scale, shift}, floatAttribute("epsilon", epsilon))
}

// SkipLayerNorm is LayerNorm of x + bias + skip in one fused step. It also returns that sum.
func (g *Builder) SkipLayerNorm(x, bias, skip, scale, shift Value, epsilon float32) (normed, sum Value) {
	const kind = "SkipLayerNormalization"
	normed = Value{g.fresh(kind), x.typ}
	sum = Value{g.fresh(kind), x.typ}
	outputs := []string{normed.name, "", "", sum.name} // the mean and the deviation are not wanted
	attributes := []message{floatAttribute("epsilon", epsilon)}
	g.body = g.body.child(graphNode, node(microsoft, kind, []Value{x, skip, scale, shift, bias}, outputs, attributes))
	g.results = append(g.results, normed, sum)
	return normed, sum
}

// TanhGELU is the tanh form of GELU, applied to x + bias in one fused step.
func (g *Builder) TanhGELU(x, bias Value) Value { return g.op(microsoft, "FastGelu", []Value{x, bias}) }

// GELU is the exact GELU of x + bias.
func (g *Builder) GELU(x, bias Value) Value { return g.op(microsoft, "BiasGelu", []Value{x, bias}) }

// QuickGELU is y × sigmoid(1.702 y), for y = x + bias.
func (g *Builder) QuickGELU(x, bias Value) Value {
	return g.op(microsoft, "QuickGelu", []Value{g.Add(x, bias)}, floatAttribute("alpha", 1.702))
}

// Attention is fused multi-head attention over [batch, position, width] tensors.
// bias holds the biases of query, key and value, end to end. On CUDA it needs cuDNN.
func (g *Builder) Attention(query, key, value, bias Value, heads int) Value {
	return g.op(microsoft, "MultiHeadAttention", []Value{query, key, value, bias}, intAttribute("num_heads", heads))
}

// FlashAttention is ONNX's own attention over [batch, position, width] tensors, which on CUDA takes the flash kernel
// without cuDNN. With causal, no position sees a later one. It raises the whole graph to opset 23.
func (g *Builder) FlashAttention(query, key, value Value, heads int, causal bool) Value {
	g.opset = attentionOpset
	attributes := []message{intAttribute("q_num_heads", heads), intAttribute("kv_num_heads", heads)}
	if causal {
		attributes = append(attributes, intAttribute("is_causal", 1))
	}
	return g.op("", "Attention", []Value{query, key, value}, attributes...)
}

// Concat joins tensors along an axis.
func (g *Builder) Concat(axis int, parts ...Value) Value {
	return g.op("", "Concat", parts, intAttribute("axis", axis))
}

// Cast converts x, unless it has type t already.
func (g *Builder) Cast(x Value, t Type) Value {
	if x.typ == t {
		return x
	}
	return g.typed(t, "", "Cast", []Value{x}, intAttribute("to", int(t)))
}

// Reshape gives x a new shape, in which 0 keeps an axis as it is and -1 takes what is left.
func (g *Builder) Reshape(x Value, shape ...int) Value {
	return g.op("", "Reshape", []Value{x, g.Ints(shape...)})
}

// Transpose puts the axes in the given order.
func (g *Builder) Transpose(x Value, axes ...int) Value {
	return g.op("", "Transpose", []Value{x}, intsAttribute("perm", axes))
}

// Slice keeps the indices from start up to end along an axis.
func (g *Builder) Slice(x Value, axis, start, end int) Value {
	return g.op("", "Slice", []Value{x, g.Ints(start), g.Ints(end), g.Ints(axis)})
}

// Gather picks the same indices along an axis for everything else.
func (g *Builder) Gather(x Value, axis int, indices Value) Value {
	return g.op("", "Gather", []Value{x, indices}, intAttribute("axis", axis))
}

// GatherEach picks other positions for each item: x is [batch, position, width] and positions [batch, k].
func (g *Builder) GatherEach(x, positions Value) Value {
	return g.op("", "GatherND", []Value{x, g.Reshape(positions, 0, 0, 1)}, intAttribute("batch_dims", 1))
}

// Rank lists the n indices of the last axis from the largest value to the smallest, the lower index first on a tie.
func (g *Builder) Rank(x Value, n int) Value {
	values, indices := g.fresh("TopK"), g.fresh("TopK")
	g.body = g.body.child(graphNode, node("", "TopK", []Value{x, g.Ints(n)}, []string{values, indices}, nil))
	return Value{indices, Int64}
}
