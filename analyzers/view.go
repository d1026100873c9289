// Package analyzers holds the views by which a sample is judged (benefit.go, flow.go and causal.go), and the rule and
// vote that make a label of their scores. AllViews lists them, and nothing outside this package needs to know which
// there are. It knows nothing of files, ONNX or flags.
package analyzers

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/features"
)

// AllViews lists the views, in the order of their columns, which is also that in which they break ties.
var AllViews = ViewSet{
	&BenefitView,
	&FlowView,
	&CausalView,
}

// View is one way to ask which modality gives a sample's class away.
type View struct {
	Name    string
	Needs   features.Needs
	Columns []Column // the scores that it fills in

	// Fit learns what the view needs for one problem. It is nil for a view that learns nothing.
	Fit func(context.Context, Training) (Scorer, error)
	// Refit, unless nil, stands in for Fit when that is too costly to repeat for each refit. It is given what Fit
	// returned, and the refit's number.
	Refit func(t Training, fitted Scorer, number int) Scorer
	// Scorer is the zero value of what Fit returns, by which saved detectors are read back. Without Fit it is used as it is.
	Scorer Scorer

	// Average, unless nil, replaces the view's evidence in s by its mean over the fit and the refits, and works the gap
	// out again. s has the mean probabilities already.
	Average func(s, mean *Scores)

	// Gap says how far the view leans toward the image (positive) or the text (negative), from -1 to 1.
	Gap func(*Scores) float64
	// PaperGap is the same under the paper's rule. aggregation is how that rule pools the tokens' flow.
	PaperGap func(s *Scores, aggregation string) float64
	// Shared is the evidence that both modalities have, and that therefore cancels in the gap. chance is the
	// probability that a detector which knows nothing gives the sample's class.
	Shared func(s *Scores, chance float64) float64
	// Finding, unless nil, says what lies behind the gap, as a clause for explain.
	Finding func(*Scores) string
}

// Learn fits the view to one problem.
func (v *View) Learn(ctx context.Context, t Training) (Scorer, error) {
	if v.Fit == nil {
		return v.Scorer, nil
	}
	return v.Fit(ctx, t)
}

// Again is Learn for a refit.
func (v *View) Again(ctx context.Context, t Training, fitted Scorer, number int) (Scorer, error) {
	if v.Refit == nil {
		return v.Learn(ctx, t)
	}
	return v.Refit(t, fitted, number), nil
}

// Training is what a view learns from: one problem, over the fit rows.
type Training struct {
	Sign  []float64 // +1 for a row of the problem's class, and -1 for any other
	Group []int
	Folds [][detect.Splits]int // for a view that cannot leave a group out in closed form
	Raw   []detect.Scores      // each row's, from detectors that never saw its group
	Pairs []features.Pair      // each row's tokens; nil unless some view needs them
	Seed  int64

	Classes int   // of the data set
	Drawn   []int // in a refit, which row of the fit each row is
}

// Sample is what a view is shown of the row that it scores.
type Sample struct {
	Pair       *features.Pair
	Raw        *detect.Scores
	Folds      [detect.Splits]int
	Sign       float64 // of the sample's class in the problem
	Coalitions *Coalitions
	// Flows, unless nil, keeps the flows that each network has given the pair, since the fit and its refits share them.
	Flows map[*detect.FlowNetwork][2][]float64
}

// A Scorer is a fitted view. It must be plain data with exported fields, so that detectors can be written and read.
type Scorer interface {
	// Score fills in the view's columns. out already holds the three detectors' probabilities.
	Score(s Sample, out *Scores)
}

// ErrUnknownView says that no view has a name.
var ErrUnknownView = errors.New("unknown view")

// FindView returns the view of a name.
func FindView(name string) (*View, error) {
	for _, view := range AllViews {
		if view.Name == name {
			return view, nil
		}
	}
	return nil, fault.Errorf(ErrUnknownView, "the view %q is not known; use one of %s", name, strings.Join(AllViews.Names(), ", "))
}

// ViewSet is some views, in the order of AllViews.
type ViewSet []*View

// SelectViews returns the views of some names.
func SelectViews(names []string) (ViewSet, error) {
	for _, name := range names {
		if _, err := FindView(name); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(AllViews), func(view *View) bool { return !slices.Contains(names, view.Name) }), nil
}

// Names lists the views' names.
func (set ViewSet) Names() (names []string) {
	for _, view := range set {
		names = append(names, view.Name)
	}
	return names
}

// Needs is what any of the views needs.
func (set ViewSet) Needs() (all features.Needs) {
	for _, view := range set {
		all.Masked = all.Masked || view.Needs.Masked
		all.Tokens = all.Tokens || view.Needs.Tokens
	}
	return all
}

// Columns lists the detectors' scores, which every run has, and then the views'.
func (set ViewSet) Columns() []Column {
	columns := slices.Clone(detectorColumns)
	for _, view := range set {
		columns = append(columns, view.Columns...)
	}
	return columns
}
