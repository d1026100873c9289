// Package refits keeps the scores that each refit gave each sample, so that the stability of a label can be worked out
// under any rule, without the features.
//
// They are stored as float16, by sample, then by refit, then in the order of the run's columns.
package refits

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/audit/internal/rundir"
	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/floats"
	"github.com/modality-bias-eval/modbias/internal/views"
)

// Stored is the refits of a run.
type Stored struct {
	Count int // 0 if the run has none

	columns []views.Column
	content []byte
}

// Of reads a run's refits.
func Of(r *run.Run) (*Stored, error) {
	content, err := r.Attachment(rundir.Refits)
	if err != nil || content == nil {
		return &Stored{}, err
	}
	scored, err := views.Select(r.Views())
	if err != nil {
		return nil, err
	}
	s := &Stored{columns: scored.Columns(), content: content}
	each := len(r.Samples) * scoring.RefitSize(s.columns)
	if len(content)%each != 0 {
		return nil, fmt.Errorf("%s: its refits are not those of its samples; run analyze again with --overwrite", r.Dir)
	}
	s.Count = len(content) / each
	return s, nil
}

// Scores gives what one refit says of one sample.
func (s *Stored) Scores(sample, refit int) (scores views.Scores) {
	size := scoring.RefitSize(s.columns)
	for k, value := range floats.From16(s.content[(sample*s.Count+refit)*size:][:size]) {
		*s.columns[k].Of(&scores) = float64(value)
	}
	return scores
}
