package disk

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Absolute makes a path good from any working folder. An empty path stays empty.
func Absolute(path string) string {
	abs, err := filepath.Abs(path)
	if err != nil || path == "" {
		return path
	}
	return abs
}

// Resolve gives one spelling to all paths that lead to one place, by following the links in as much of it as exists.
func Resolve(path string) string {
	// Links come before "..", which filepath.Abs would take as mere text.
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil && filepath.IsAbs(resolved) {
		return resolved
	}
	if err == nil {
		here, _ := filepath.EvalSymlinks(Absolute("."))
		return filepath.Join(here, resolved)
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" || path == "." {
		return Absolute(cmp.Or(path, "."))
	}
	return filepath.Join(Resolve(cmp.Or(parent, ".")), name)
}

// Within tells whether a resolved path is dir, or lies below it.
func Within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
