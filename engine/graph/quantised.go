package graph

// Quantised is a tensor in 8 bits, with a scale for each row. No row depends on another.
type Quantised struct{ levels, zero, step Value }

// RoundRows multiplies the channels of float32 x by factors, turns them in blocks, and rounds each row to levels that
// just cover it. A matrix that it meets must have been turned likewise. The operator is modbias's own.
func (g *Builder) RoundRows(x, factors Value) Quantised { return g.rounded("RoundRows", x, factors) }

// RoundGELU is RoundRows of TanhGELU(x, bias), in one pass.
func (g *Builder) RoundGELU(x, bias, factors Value) Quantised {
	return g.rounded("RoundGELU", x, factors, bias)
}

func (g *Builder) rounded(operator string, inputs ...Value) Quantised {
	results := g.ownOp(operator, inputs, Uint8, Float32)
	return Quantised{levels: results[0], step: results[1], zero: g.Constant(zeroLevel, Uint8)}
}

// QuantisedMatMul is the float32 product of x and an Int8 matrix that has a step for each column.
func (g *Builder) QuantisedMatMul(x Quantised, matrix, steps Value) Value {
	inputs := []Value{x.levels, matrix, g.Constant(1, Float32), steps, x.zero}
	return g.Mul(g.typed(Float32, microsoft, "MatMulIntegerToFloat", inputs), x.step)
}

// PanelMatMul is QuantisedMatMul for what RoundRows gives, and a matrix that is laid out in panels. sums holds the sum
// of each column. The operator is modbias's own, and needs AVX2 at least.
func (g *Builder) PanelMatMul(x Quantised, panels, steps, sums Value) Value {
	return g.ownOp("PanelMatMul", []Value{x.levels, x.step, panels, steps, sums}, Float32)[0]
}
