package table

import (
	"path"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// Embedded is an image that lies in the table itself.
type Embedded struct {
	Content []byte // valid until the next row
	// Path, unless empty, is the span of the table's file from which the content can be read again.
	Path string
}

// embed adds an image to a cell.
func (r *Row) embed(column int, image Embedded) {
	if r.Embedded == nil {
		r.Embedded = map[int][]Embedded{}
	}
	r.Embedded[column] = append(r.Embedded[column], image)
}

func (t *Table) spanOf(offset int64, size int) string {
	return disk.Span{File: disk.Absolute(t.Path), Offset: offset, Size: int64(size)}.String()
}

var imageEndings = []string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".heif"}

// HasImageEnding reports whether a name is that of an image file.
func HasImageEnding(name string) bool {
	return slices.Contains(imageEndings, strings.ToLower(path.Ext(name)))
}
