package scoring

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/internal/cues"
	"github.com/modality-bias-eval/modbias/internal/cues/copies"
	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/models/features"
)

// chunk is how many rows' features each core holds at a time.
const chunk = 64

// Result is what the detectors say of a row.
type Result struct {
	Scores views.Scores
	Place
	Carried []int // the shortcuts that it has, as indices of Detectors.Shortcuts
}

// Score scores the given rows as a stream. Each row's result owes nothing to the others that are scored with it.
// memory is that of the fit, or nil for another data set, whose rows are then taken to have no copies in the fit.
func Score(ctx context.Context, d *Detectors, memory *Memory, data Data, rows []int, log io.Writer) ([]Result, error) {
	chosen, err := views.Select(d.Views)
	if err != nil {
		return nil, err
	}
	bar := progress.Start(log, "Scoring", int64(len(rows)), "samples")
	defer bar.End()
	results := make([]Result, len(rows))
	return results, parallel.For(ctx, (len(rows)+chunk-1)/chunk, func(c int) error {
		from, to := c*chunk, min(len(rows), (c+1)*chunk)
		defer bar.Add(to - from)
		return d.scoreChunk(memory, data, rows[from:to], chosen.Needs().Masked, results[from:to])
	})
}

func (d *Detectors) scoreChunk(memory *Memory, data Data, rows []int, masked bool, results []Result) (err error) {
	pairs := make([]features.Pair, len(rows))
	raw := make([][]cues.Scores, len(rows))
	var (
		outside []int // the places in rows of those that were not in the fit
		samples []cues.Sample
	)
	for i, row := range rows {
		if pairs[i], err = data.Features(row); err != nil {
			return err
		}
		if at, inFit := memory.find(row); inFit {
			raw[i] = memory.raw[at]
			results[i] = Result{Place: memory.groups.Place(at), Carried: memory.carried[at]}
		} else {
			outside = append(outside, i)
			samples = append(samples, sample(&data.Rows[row], &pairs[i], masked))
		}
	}

	readings, err := d.Cues.Read(samples)
	if err != nil {
		return err
	}
	near := memory.near(samples)
	for k, i := range outside {
		results[i].Carried = d.carried(&readings[k])
		results[i].Place, raw[i] = memory.leaveOut(d.Cues, &data.Rows[rows[i]], &readings[k], near[k])
	}
	for i, row := range rows {
		results[i].Scores = d.judge(data.Rows[row].Class, &pairs[i], raw[i], results[i].Folds)
	}
	return nil
}

func (m *Memory) find(row int) (position int, inFit bool) {
	if m == nil {
		return 0, false
	}
	position, inFit = m.position[row]
	return position, inFit
}

// near lists, for each sample, the fit's groups that hold a near copy of it.
func (m *Memory) near(samples []cues.Sample) [][]int {
	if m == nil || len(samples) == 0 {
		return make([][]int, len(samples))
	}
	embeddings := make([]copies.Embeddings, len(samples))
	for k := range samples {
		embeddings[k] = copies.Embeddings{samples[k].Vectors[cues.Image], samples[k].Vectors[cues.Text]}
	}
	return m.groups.Index.Near(embeddings)
}

// leaveOut gives the raw scores of a row outside the fit, without the groups that hold a copy of it.
func (m *Memory) leaveOut(model *cues.Model, row *Row, reading *cues.Reading, near []int) (Place, []cues.Scores) {
	if m == nil {
		return unrelated, model.Score(reading)
	}
	place, related := m.groups.place(row, near)
	return place, m.cues.Score(model, reading, related)
}

func (d *Detectors) carried(reading *cues.Reading) (indices []int) {
	for k := range d.Shortcuts {
		if d.Shortcuts[k].Carries(reading) {
			indices = append(indices, k)
		}
	}
	return indices
}

// judge turns a row's raw scores, by problem, into those of the detectors and the views.
func (d *Detectors) judge(class int, pair *features.Pair, raw []cues.Scores, folds [detect.Splits]int) (s views.Scores) {
	byClass := make([]views.Values, d.Classes)
	for other := range byClass {
		k, sign := detect.ProblemOf(other, d.Classes)
		byClass[other] = d.Judges[k].Coalitions.Probabilities(&raw[k], sign)
	}
	own := byClass[class]
	s.PImage, s.PText, s.PBoth = own.Image, own.Text, own.Both
	views.ScoreCorrect(byClass, class, &s)

	for m, basis := range d.TokenBases {
		pair[m].Vectors = Turn(&pair[m], basis)
	}
	k, sign := detect.ProblemOf(class, d.Classes)
	for _, scorer := range d.Judges[k].Scorers {
		scorer.Score(views.Sample{Pair: pair, Raw: &raw[k], Folds: folds, Sign: sign}, &s)
	}
	return s
}
