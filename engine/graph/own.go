package graph

// The operators of this file, like those that round, are modbias's own and run on the CPU in float32. They serve int8,
// which needs the same bits on every processor; the runtime's kernels differ in the last.

// OwnLayerNorm is LayerNorm.
func (g *Builder) OwnLayerNorm(x, scale, shift Value, epsilon float32) Value {
	return g.ownOp("Norm", []Value{x, scale, shift, g.Constant(epsilon, Float32, 1)}, Float32)[0]
}

// OwnSkipLayerNorm is SkipLayerNorm.
func (g *Builder) OwnSkipLayerNorm(x, bias, skip, scale, shift Value, epsilon float32) (normed, sum Value) {
	results := g.ownOp("SkipNorm", []Value{x, scale, shift, g.Constant(epsilon, Float32, 1), bias, skip}, Float32, Float32)
	return results[0], results[1]
}

// OwnAttention is Attention, with its products in 16 bits. An item's queries from row queryAt on see only its keys from
// row keyAt on, and the earlier ones only the earlier. So with 0 for both, all see all.
func (g *Builder) OwnAttention(query, key, value, bias Value, heads, queryAt, keyAt int) Value {
	byHead := g.Reshape(bias, 3, heads, -1) // tells the operator how wide a head is
	return g.ownOp("Attend", []Value{query, key, value, byHead, g.Ints(queryAt, keyAt)}, Float32)[0]
}

// ownOp adds a node with a result of each type.
func (g *Builder) ownOp(kind string, inputs []Value, types ...Type) (results []Value) {
	var names []string
	for _, t := range types {
		names = append(names, g.fresh(kind))
		results = append(results, Value{names[len(names)-1], t})
	}
	g.body = g.body.child(graphNode, node(own, kind, inputs, names, nil))
	g.hasOwn = true
	return results
}

// HasOwnOperators tells whether the graph needs modbias's own operators.
func (g *Builder) HasOwnOperators() bool { return g.hasOwn }
