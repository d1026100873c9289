// Package detector fits the linear detectors of method 1, which no command uses.
//
// Deprecated: audit.Analyze fits the detectors, and its run has their probabilities, groups and folds.
package detector

import (
	"math/rand/v2"

	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/models/features"
)

// The number of folds in one split, and of splits that scores are averaged over.
const (
	Folds  = detect.Folds
	Splits = detect.Splits
)

// Split assigns each row a fold, so that no group straddles two and each stratum is spread evenly.
func Split(groups, strata []int, rng *rand.Rand) []int { return detect.Split(groups, strata, rng) }

// Row is what grouping needs to know of a sample.
type Row struct {
	Class   int
	Content [2]string // by features.Modality: equal for the same image, or the same caption
	Tag     string    // rows with the same tag are always grouped; empty for none
}

// Repeat is an image or caption that several rows share.
type Repeat struct {
	Modality   features.Modality
	Rows       []int
	Class      int  // the commonest among its rows
	InClass    int  // how many have it
	Widespread bool // too common to link its rows
	Shortcut   bool // widespread, and gives the class away
}

// Group joins the rows that share an image, a caption or a tag.
func Group(rows []Row) (groups []int, repeats []Repeat) {
	groups, found := detect.Group(each(rows, func(r Row) detect.Row { return detect.Row(r) }))
	return groups, each(found, func(r detect.Repeat) Repeat { return Repeat(r) })
}

// Task is one two-way problem over the rows that detectors learn from.
type Task struct {
	Sign  []float64 // +1 for the class in question, -1 for the others
	Group []int
	Fold  []int
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(logit float64) float64 { return detect.Sigmoid(logit) }

func each[From, To any](values []From, convert func(From) To) (converted []To) {
	for _, v := range values {
		converted = append(converted, convert(v))
	}
	return converted
}
