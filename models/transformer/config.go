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
