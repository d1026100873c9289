// Package transformer holds what the architectures share: their configs, how images and captions enter a tower, and
// the layers, in floating point or 8 bits.
package transformer

import (
	"encoding/json"
	"fmt"
	"os"
)

// Finder gives the path of the first of the named files that a model has.
type Finder = func(names ...string) (string, error)

// ReadConfig lays the first of the named files over what into holds, and calls check, which may be nil.
func ReadConfig(find Finder, into any, check func() error, names ...string) error {
	path, err := find(names...)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is not a model's config (%w); download the model again", path, err)
	}
	if check == nil {
		return nil
	}
	if err := check(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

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
