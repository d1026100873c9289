package scoring

import (
	"context"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/benefit"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
)

// chunk is how many rows' features each core holds at a time.
const chunk = 64

// Score scores the given rows, whether or not they were in the fit, as a stream.
func (f *Fitted) Score(ctx context.Context, rows []int) ([]analyzers.Scores, error) {
	bar := progress.Start(f.job.Log, "Scoring", int64(len(rows)), "samples")
	defer bar.End()
	scores, columns := make([]analyzers.Scores, len(rows)), analyzers.Columns()
	err := parallel.For(ctx, (len(rows)+chunk-1)/chunk, func(c int) (err error) {
		first := c * chunk
		pairs := make([]features.Pair, min(chunk, len(rows)-first))
		for i := range pairs {
			if pairs[i], err = f.job.Features(rows[first+i]); err != nil {
				return err
			}
		}
		for i, point := range f.space.Locate(pairs) {
			scores[first+i] = f.score(f.job.Rows[rows[first+i]], &pairs[i], &point, columns)
		}
		bar.Add(len(pairs))
		return nil
	})
	return scores, err
}

// score averages a row's scores over the splits.
func (f *Fitted) score(row Row, pair *features.Pair, point *detector.Point, columns []analyzers.Column) (mean analyzers.Scores) {
	byClass := make([]benefit.Values, f.job.Classes)
	for split, tasks := range f.tasks {
		var s analyzers.Scores
		fold := row.Folds[split]
		for class := range byClass {
			k, sign := Task(class, len(byClass))
			t := tasks[k]
			signals := t.probes.Signals(point, fold)
			p, sum := t.benefit.Probabilities(signals, sign), byClass[class]
			byClass[class] = benefit.Values{
				Image: sum.Image + p.Image/detector.Splits, Text: sum.Text + p.Text/detector.Splits, Both: sum.Both + p.Both/detector.Splits,
			}
			if class != row.Class {
				continue
			}
			benefit.Score(p, &s)
			if t.flow != nil {
				t.flow.Score(pair, signals, fold, sign, &s)
			}
			if t.causal != nil {
				t.causal.Score(signals, sign, &s)
			}
		}
		for _, c := range columns {
			*c.Of(&mean) += *c.Of(&s)
		}
	}
	for _, c := range columns {
		*c.Of(&mean) /= detector.Splits
	}
	benefit.ScorePaper(&mean)
	benefit.ScoreCorrect(byClass, row.Class, &mean)
	return mean
}
