// Package scoring fits detectors on a data set's features, and scores rows with them.
package scoring

import (
	"encoding/gob"
	"fmt"
	"io"

	"github.com/modality-bias-eval/modbias/internal/cues"
	"github.com/modality-bias-eval/modbias/internal/cues/shortcuts"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Detectors is everything that scores a row. It is plain data: it does not refer to the rows that it was fitted on,
// so it can be saved, and applied to others.
type Detectors struct {
	Classes int
	Views   []string
	Cues    *cues.Model
	// TokenBases centre and turn the stored tokens, by modality. It is empty unless a view needs tokens.
	TokenBases []*features.Basis
	Judges     []Judge // by problem
	Shortcuts  []shortcuts.Shortcut
}

// Judge is what was learned for one problem from its raw scores.
type Judge struct {
	Coalitions views.Coalitions
	Scorers    []views.Scorer // one for each of Detectors.Views
}

// registerScorers tells gob each view's type, under a name that stays when the code is moved.
func registerScorers() {
	for _, view := range views.Table {
		gob.RegisterName("view "+view.Name, view.Scorer)
	}
}

// Write saves the detectors. No command keeps them in a run.
func (d *Detectors) Write(w io.Writer) error {
	registerScorers()
	return gob.NewEncoder(w).Encode(d)
}

// ReadDetectors reads what Write has saved.
func ReadDetectors(r io.Reader) (*Detectors, error) {
	registerScorers()
	var d Detectors
	if err := gob.NewDecoder(r).Decode(&d); err != nil {
		return nil, fmt.Errorf("the saved detectors cannot be read: %w", err)
	}
	return &d, nil
}
