package baselines

import (
	"slices"
	"unicode/utf8"

	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

var formats = []string{"jpeg", "png", "gif", "webp", "bmp", "tiff", "avif"}

// fields is what can be known of a sample without looking at its image or reading its caption. The views do not
// measure these, so a shortcut among them may show in no label.
var fields = []struct {
	name string
	of   func(*dataset.Sample) int
}{
	{"image width", func(s *dataset.Sample) int { return s.Image.Width }},
	{"image height", func(s *dataset.Sample) int { return s.Image.Height }},
	{"image format", func(s *dataset.Sample) int { return slices.Index(formats, s.Image.Format) }},
	{"file size", func(s *dataset.Sample) int { return s.Image.Bytes }},
	{"caption length", func(s *dataset.Sample) int { return utf8.RuneCountInString(s.Text) }},
	{"id length", func(s *dataset.Sample) int { return utf8.RuneCountInString(s.ID) }}, // last, as it may be left out
}

// MetadataFields names what a metadata detector may see. Without ownIDs the ids are row numbers, whose length says nothing.
func MetadataFields(ownIDs bool) (names []string) {
	for i, field := range fields {
		if ownIDs || i < len(fields)-1 {
			names = append(names, field.name)
		}
	}
	return names
}

// MetadataExample is a sample to learn from.
type MetadataExample struct {
	Sample *dataset.Sample
	Class  int
	Weight float64
}

// FitMetadata grows a shallow decision tree on some MetadataFields, and returns what names another sample's class.
func FitMetadata(examples []MetadataExample, classes int, names []string) func(*dataset.Sample) int {
	var chosen []int
	for i, field := range fields {
		if slices.Contains(names, field.name) {
			chosen = append(chosen, i)
		}
	}
	rows := make([]example, len(examples))
	for i, e := range examples {
		rows[i] = example{values(e.Sample), e.Class, e.Weight}
	}
	tree := grow(rows, chosen, classes, 0)
	return func(s *dataset.Sample) int { return tree.predict(values(s)) }
}

func values(s *dataset.Sample) []float64 {
	v := make([]float64, len(fields))
	for i, field := range fields {
		v[i] = float64(field.of(s))
	}
	return v
}
