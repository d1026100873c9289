package dataset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Source says how one manifest was read.
type Source struct {
	Path      string            `json:"path"`
	Hash      string            `json:"sha256"`
	Benchmark string            `json:"benchmark"`
	Format    string            `json:"format"`
	Columns   map[string]string `json:"columns"`       // from id, image, text, class and group to the column that was chosen
	Classes   map[string]string `json:"class_mapping"` // from what the file says to the class
	Images    string            `json:"images"`        // the folder that image paths start from
	Rows      int               `json:"rows"`
	// Class, unless empty, is that of all its rows, as given by CLASS=FILE or by the file's name.
	Class string `json:"class,omitempty"`
	// Reader numbers the rules by which it was split into rows, so that they can be found again. 0 stands for 1.
	Reader int `json:"reader,omitempty"`
}

// readerVersion is Source.Reader for what is read now. Reader 1 applied the repairs for stray quotation marks to standard CSV too.
// Readers 1 and 2 guessed the charset.
const readerVersion = 3

// guessedEncoding is the charset that such a reader recorded.
func (s Source) guessedEncoding() string {
	if match := regexp.MustCompile(` in (Windows-1252|UTF-16)`).FindStringSubmatch(s.Format); match != nil {
		return match[1]
	}
	return "utf-8"
}

// String shows, in a few lines, every choice that was made for the user.
func (s Source) String() string {
	var columns, classes []string
	for _, role := range roles {
		if column, ok := s.Columns[role]; ok {
			columns = append(columns, role+" = "+safe.Line(column))
		} else if role == "id" {
			columns = append(columns, "id = row number")
		}
	}
	for _, value := range slices.Sorted(maps.Keys(s.Classes)) {
		if class := s.Classes[value]; class != value {
			value += " = " + class
		}
		classes = append(classes, value)
	}
	if classes == nil {
		classes = []string{"none"}
	}
	return fmt.Sprintf("%s: %d rows of %s (%s)\n  columns  %s\n  classes  %s\n  images   %s",
		safe.Line(s.Path), s.Rows, safe.Line(s.Format), s.Benchmark, strings.Join(columns, ", "), safe.List(classes), safe.Line(s.Images))
}
