package table

import (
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
