package transformer

// StackFLOPs counts the operations in a tower's layers for one sequence of the given number of rows. The last layer
// computes only the rows that are wanted.
func StackFLOPs(c Config, rows, wanted int) float64 {
	layer := func(queries int) int {
		keysAndValues := 4 * rows * c.Hidden * c.Hidden
		eachQuery := 4 * c.Hidden * (c.Hidden + c.Intermediate + rows)
		return keysAndValues + queries*eachQuery
	}
	return float64((c.Layers-1)*layer(rows) + layer(wanted))
}
