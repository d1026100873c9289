package table

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// PathFrom is how a manifest in dir names a file: by a relative path that holds even where dir is a link.
func PathFrom(dir, file string) string {
	file = filepath.Join(disk.Resolve(disk.Absolute(filepath.Dir(file))), filepath.Base(file))
	relative, err := filepath.Rel(disk.Resolve(disk.Absolute(dir)), file)
	if err != nil {
		return file
	}
	if strings.ContainsAny(relative[:1], "=+-@' ") { // so that it is no formula
		return "./" + relative
	}
	return relative
}

// ClassAndPath splits an argument of the form CLASS=FILE. One that names an existing path is a path, and has no class.
func ClassAndPath(argument string) (class, path string) {
	class, path, found := strings.Cut(argument, "=")
	if _, err := os.Lstat(argument); err == nil || !found || Trim(class) == "" || path == "" {
		return "", argument
	}
	// A mistyped path such as data/split=test/a.csv should be reported whole.
	if _, err := os.Lstat(path); err != nil && strings.Contains(class, "/") {
		return "", argument
	}
	return class, path
}
