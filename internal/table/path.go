package table

import (
	"path/filepath"
	"strings"
)

// PathFrom is how a manifest in dir names a file: by a relative path that holds even where dir is a link.
func PathFrom(dir, file string) string {
	file = filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
	relative, err := filepath.Rel(resolve(dir), file)
	if err != nil {
		return file
	}
	if strings.ContainsAny(relative[:1], "=+-@' ") { // so that it is no formula
		return "./" + relative
	}
	return relative
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
