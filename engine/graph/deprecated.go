package graph

// Quantise rounds each row of float32 x to 256 levels that just cover it. zero is the level that stands for 0.
//
// Deprecated: use RoundRows, which is faster and closer.
func (g *Builder) Quantise(x Value, zero int) Quantised {
	number := func(v float32) Value { return g.Constant(v, Float32) }
	// stepFor is the step at which a row's largest or smallest value lies that many levels from zero.
	stepFor := func(reduction string, levels int) Value {
		extreme := g.op("", reduction, []Value{x}, intsAttribute("axes", []int{-1}))
		return g.Mul(extreme, number(1/float32(levels)))
	}
	const leastStep = 1e-20 // for a row of zeros
	q := Quantised{zero: g.Constant(float32(zero), Uint8)}
	above := stepFor("ReduceMax", 255-zero)
	below := stepFor("ReduceMin", -zero)
	q.step = g.op("", "Max", []Value{above, below, number(leastStep)})
	inverse := g.op("", "Div", []Value{number(1), q.step})
	scaled := g.Mul(x, inverse)
	q.levels = g.typed(Uint8, "", "QuantizeLinear", []Value{scaled, number(1), q.zero})
	return q
}
