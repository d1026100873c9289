package scoring

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/models/features"
)

// chunk is how many rows' features each core holds at a time.
const chunk = 64

func inChunks(ctx context.Context, n int, do func(from, to int) error) error {
	return parallel.For(ctx, (n+chunk-1)/chunk, func(c int) error { return do(c*chunk, min(n, (c+1)*chunk)) })
}

// Score scores the given rows as a stream. They may be the fit's, others of its data set, or those of another.
func Score(ctx context.Context, d *Detectors, data Data, rows []int, log io.Writer) ([]views.Scores, error) {
	chosen, err := views.Select(d.Views)
	if err != nil {
		return nil, err
	}
	bar := progress.Start(log, "Scoring", int64(len(rows)), "samples")
	defer bar.End()
	columns := chosen.Columns()
	scores := make([]views.Scores, len(rows))
	return scores, inChunks(ctx, len(rows), func(from, to int) (err error) {
		pairs := make([]features.Pair, to-from)
		for i, row := range rows[from:to] {
			if pairs[i], err = data.Features(row); err != nil {
				return err
			}
		}
		for i, point := range d.Space.Locate(pairs) {
			s := &scores[from+i]
			*s = d.score(data.Rows[rows[from+i]], &pairs[i], &point, columns)
			for _, view := range chosen {
				if view.Finish != nil {
					view.Finish(s)
				}
			}
		}
		bar.Add(len(pairs))
		return nil
	})
}

// score averages a row's scores over the splits.
func (d *Detectors) score(row Row, pair *features.Pair, point *detect.Point, columns []views.Column) (mean views.Scores) {
	byClass := make([]views.Values, d.Classes)
	for split, judges := range d.Judges {
		var s views.Scores
		for class := range byClass {
			k, sign := detect.ProblemOf(class, d.Classes)
			signals := judges[k].Probes.Signals(point, row.Folds[split])
			p := judges[k].Coalitions.Probabilities(signals, sign)
			byClass[class].Image += p.Image / detect.Splits
			byClass[class].Text += p.Text / detect.Splits
			byClass[class].Both += p.Both / detect.Splits
			if class != row.Class {
				continue
			}
			s.PImage, s.PText, s.PBoth = p.Image, p.Text, p.Both
			for _, scorer := range judges[k].Scorers {
				scorer.Score(views.Sample{Pair: pair, Signals: signals, Fold: row.Folds[split], Sign: sign}, &s)
			}
		}
		for _, c := range columns {
			*c.Of(&mean) += *c.Of(&s)
		}
	}
	for _, c := range columns {
		*c.Of(&mean) /= detect.Splits
	}
	views.ScoreCorrect(byClass, row.Class, &mean)
	return mean
}
