// Package scoring fits detectors on a data set's features, and scores rows with them.
package scoring

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"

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
	Averages   bool // a row's evidence is the median over the fit and the refits. In format 2 it is the fit's.
}

// Calibrators is what was learned for one problem from its raw scores.
type Calibrators struct {
	Coalitions analyzers.Coalitions
	Scorers    []analyzers.Scorer // one for each of Detectors.Views
}

// registerScorers tells gob each view's type, under a name that stays when the code is moved.
func registerScorers() {
	for _, view := range analyzers.AllViews {
		gob.RegisterName("view "+view.Name, view.Scorer)
	}
}

// Write saves the detectors, and then any other plain data that goes with them.
func (d *Detectors) Write(w io.Writer, others ...any) error {
	registerScorers()
	encoder := gob.NewEncoder(w)
	for _, value := range append([]any{d}, others...) {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// ReadDetectors reads what Write has saved with a FitState. others points to where any further data goes.
func ReadDetectors(content []byte, state *FitState, others ...any) (*Detectors, error) {
	d := &Detectors{}
	err := decode(bytes.NewReader(content), append([]any{d, state}, others...)...)
	if err == nil && state.Cues.PartFits == nil {
		err = completeFormat2(content, d, state)
	}
	if err != nil {
		return nil, fmt.Errorf("the saved detectors cannot be read: %w", err)
	}
	return d, nil
}

func decode(r io.Reader, into ...any) error {
	registerScorers()
	decoder := gob.NewDecoder(r)
	for _, value := range into {
		if err := decoder.Decode(value); err != nil {
			return err
		}
	}
	return nil
}
