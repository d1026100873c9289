package run

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// This file keeps the scores that each refit gave each sample, so that the stability of a label can be worked out
// under any rule, without the features.
//
// They are stored as float16, by sample, then by refit, then in the order of the run's columns.

// Refits is the refits of a run.
type Refits struct {
	Count int // 0 if the run has none

	columns []analyzers.Column
	content []byte
}

// ReadRefits reads a run's refits.
func ReadRefits(r *Run) (*Refits, error) {
	content, err := r.Attachment(RefitsFile)
	if err != nil || content == nil {
		return &Refits{}, err
	}
	scored, err := analyzers.SelectViews(r.Views())
	if err != nil {
		return nil, err
	}
	s := &Refits{columns: scored.Columns(), content: content}
	each := len(r.Samples) * scoring.RefitSize(s.columns)
	if len(content)%each != 0 {
		return nil, fmt.Errorf("%s: its refits are not those of its samples; run analyze again with --overwrite", r.Dir)
	}
	s.Count = len(content) / each
	return s, nil
}

// Scores gives what one refit says of one sample.
func (s *Refits) Scores(sample, refit int) (scores analyzers.Scores) {
	size := scoring.RefitSize(s.columns)
	for k, value := range linalg.FromFloat16(s.content[(sample*s.Count+refit)*size:][:size]) {
		*s.columns[k].Of(&scores) = float64(value)
	}
	return scores
}
