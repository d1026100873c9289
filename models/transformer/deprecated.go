package transformer

// Observe takes in the outputs of one run of the observing graph, in the order of their declaration.
//
// Deprecated: use ObserveNamed.
func (c *Calibration) Observe(outputs [][]float32) {
	named := map[string][]float32{}
	for i := range c.watched {
		named[watchedOutput(i)] = outputs[i]
	}
	c.ObserveNamed(named)
}
