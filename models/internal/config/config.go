// Package config reads a model's JSON files.
package config

import (
	"encoding/json"
	"fmt"
	"os"
)

// Finder gives the path of the first of the named files that a model has.
type Finder = func(names ...string) (string, error)

// Read lays the first of the named files over what into holds, and calls check, which may be nil.
func Read(find Finder, into any, check func() error, names ...string) error {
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
