// Package detector fits the linear detectors that the views share.
//
// Deprecated: audit.Analyze fits the detectors, and its run has their probabilities, groups and folds.
package detector

import (
	"context"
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

// Part is one of a sample's six embeddings.
type Part int

// The parts.
const (
	Image Part = iota
	ImageCore
	ImageRest
	Text
	TextCore
	TextRest
	parts
)

// Space holds each part's mean and principal components.
type Space struct{ inner *detect.Space }

// Point is a sample's place in a Space.
type Point struct{ inner detect.Point }

// FitSpace fits a space on the rows that detectors learn from. It leaves the core and rest out unless masked.
func FitSpace(ctx context.Context, pairs []features.Pair, masked bool) (*Space, error) {
	inner, err := detect.FitSpace(ctx, pairs, masked)
	return &Space{inner}, err
}

// Locate places samples in the space.
func (s *Space) Locate(pairs []features.Pair) []Point {
	return each(s.inner.Locate(pairs), func(p detect.Point) Point { return Point{p} })
}

// Signals are a sample's raw scores in one task. Larger values speak for the class in question.
type Signals struct {
	Probe            [parts]float64 // by Part
	Match, CoreMatch float64        // how well image and caption, or their cores, agree
}

// Probes turns points into signals, for one task.
type Probes struct{ inner *detect.Probes }

// FitProbes fits the probes of several tasks that have the same folds.
func FitProbes(ctx context.Context, points []Point, tasks []Task) ([]*Probes, error) {
	problems := each(tasks, func(t Task) detect.Problem { return detect.Problem(t) })
	fitted, err := detect.FitProbes(ctx, each(points, func(p Point) detect.Point { return p.inner }), problems)
	return each(fitted, func(p *detect.Probes) *Probes { return &Probes{p} }), err
}

// Signals scores a point with the weights that never saw its fold.
func (p *Probes) Signals(point *Point, fold int) Signals {
	return Signals(p.inner.Signals(&point.inner, fold))
}

// Calibration turns raw scores into terms of a logit.
type Calibration struct {
	Bias  float64
	terms *detect.Calibration
}

// Calibrate fits a logistic regression, in which groups and classes count equally and no weight is negative.
func Calibrate(task Task, scores func(i int) []float64) *Calibration {
	fitted := detect.Calibrate(detect.Problem(task), scores)
	return &Calibration{fitted.Bias, fitted}
}

// Term is what the j-th score adds to the logit. It is 0 for an average sample.
func (c *Calibration) Term(j int, score float64) float64 { return c.terms.Term(j, score) }

// Logit is the log-odds of the class in question.
func (c *Calibration) Logit(scores ...float64) float64 {
	whole := *c.terms
	whole.Bias = c.Bias
	return whole.Logit(scores...)
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(logit float64) float64 { return detect.Sigmoid(logit) }

func each[From, To any](values []From, convert func(From) To) (converted []To) {
	for _, v := range values {
		converted = append(converted, convert(v))
	}
	return converted
}
