// Package scoring fits detectors on a data set's features, and scores rows with them.
package scoring

import (
	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/shortcuts"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Detectors is everything that scores a row. It is plain data: it does not refer to the rows that it was fitted on,
// so it can be saved, and applied to others.
type Detectors struct {
	Classes int
	Views   []string
	Cues    *detect.Model
	// TokenBases centre and turn the stored tokens, by modality. Format 2 has them only if a view needs tokens.
	TokenBases []*features.Basis
	Judges     []Calibrators // by problem; the name is part of the saved format
	Shortcuts  []shortcuts.Shortcut
	Refits     []Refit
	Averages   bool // a row's evidence is the mean over the fit and the refits. In format 2 it is the fit's.
}

// Calibrators is what was learned for one problem from its raw scores.
type Calibrators struct {
	Coalitions analyzers.Coalitions
	Scorers    []analyzers.Scorer // one for each of Detectors.Views
}
