package scoring

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/copies"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
)

// chunk is how many rows' features each core holds at a time.
const chunk = 64

// Result is what the detectors say of a row.
type Result struct {
	Scores analyzers.Scores
	Place
	Carried    []int    // the shortcuts that it has, as indices of Detectors.Shortcuts
	Rivals     []int    // as analyzers.Rivals gives them
	Highlights [][2]int // the bytes of its caption that the text detector used

	Parts [2]int // by modality: the picture, and the window, that speaks most for its class
	// ByClass is what the three detectors say of every class. It is kept only by detectors without views, which have no other use.
	ByClass  []analyzers.Values
	Sketches *copies.Sketches // nil for a fit row

	refitted []byte // its part of Refitted
}

// Refitted gives the refits' scores of all the rows that Score was given, by row and then by refit.
func Refitted(results []Result) []byte {
	first := results[0].refitted
	return first[:cap(first)] // the rows' parts lie in one array, which is too large to copy
}

// Score scores the given rows as a stream. Each row's result owes nothing to the others that are scored with it.
func Score(ctx context.Context, d *Detectors, memory *FitState, data Data, rows []int, log io.Writer) ([]Result, error) {
	chosen, err := analyzers.SelectViews(d.Views)
	if err != nil {
		return nil, err
	}
	bar := progress.Start(log, "Scoring", int64(len(rows)), "samples")
	defer bar.End()
	results := make([]Result, len(rows))
	each := len(d.Refits) * RefitSize(chosen.Columns())
	refitted := make([]byte, len(rows)*each)
	for i := range results {
		results[i].refitted = refitted[i*each : i*each]
	}
	return results, parallel.For(ctx, (len(rows)+chunk-1)/chunk, func(c int) error {
		from, to := c*chunk, min(len(rows), (c+1)*chunk)
		defer bar.Add(to - from)
		return d.scoreChunk(memory, data, rows[from:to], chosen, results[from:to])
	})
}

func (d *Detectors) scoreChunk(memory *FitState, data Data, rows []int, chosen analyzers.ViewSet, results []Result) (err error) {
	pairs, samples := make([]features.Pair, len(rows)), make([]detect.Sample, len(rows))
	for i, row := range rows {
		if pairs[i], err = data.Features(row); err != nil {
			return err
		}
		project(d.TokenBases, &pairs[i])
		samples[i] = sample(data.Rows[row].Caption, &pairs[i], chosen.Needs().Masked)
	}
	readings, err := d.Cues.Read(samples)
	if err != nil {
		return err
	}

	near := memory.near(data, rows, pairs, results)
	for i, row := range rows {
		result, class, pair, reading := &results[i], data.Rows[row].Class, &pairs[i], &readings[i]
		var raw []detect.Scores
		if at, inFit := memory.position[row]; inFit {
			result.Place, raw = memory.Groups.Place(at), memory.raw[at]
		} else {
			result.Place, raw = memory.leaveOut(d.Cues, &data.Rows[row], reading, near[i])
			result.Copy = result.Copy || memory.Groups.Index.CopiesUnfitted(*result.Sketches)
		}
		if result.Parts, err = d.strongestParts(memory, &data.Rows[row], pair, chosen.Needs().Masked, result.related()); err != nil {
			return err
		}
		d.calibrate(class, pair, reading, raw, chosen, result)
		result.Carried = d.carried(reading)
		result.Highlights = d.highlights(memory, &data.Rows[row], reading, result)
	}
	return nil
}

// near links each row outside the fit to the fit rows that are like it. It gives those rows' results their sketches.
func (m *FitState) near(data Data, rows []int, pairs []features.Pair, results []Result) [][]copies.Link {
	var (
		outside []int
		prints  []copies.Row
	)
	for i, row := range rows {
		if _, inFit := m.position[row]; !inFit {
			outside = append(outside, i)
			prints = append(prints, compared(&data.Rows[row], &pairs[i]))
		}
	}
	near := make([][]copies.Link, len(rows))
	if outside != nil {
		links, sketches := m.Groups.Index.Near(prints)
		for k, i := range outside {
			near[i], results[i].Sketches = links[k], &sketches[k]
		}
	}
	return near
}

// leaveOut gives the raw scores of a row outside the fit, without the groups that hold a copy of it.
func (m *FitState) leaveOut(model *detect.Model, row *Row, reading *detect.Reading, near []copies.Link) (Place, []detect.Scores) {
	place := m.Groups.place(row, near)
	return place, m.Cues.Score(model, reading, place.related())
}

func (d *Detectors) carried(reading *detect.Reading) (indices []int) {
	for k := range d.Shortcuts {
		if d.Shortcuts[k].Carries(reading) {
			indices = append(indices, k)
		}
	}
	return indices
}

// calibrate turns a row's raw scores, by problem, into those of the detectors and the views.
func (d *Detectors) calibrate(class int, pair *features.Pair, reading *detect.Reading, raw []detect.Scores, chosen analyzers.ViewSet, result *Result) {
	shown := analyzers.Sample{Pair: pair, Folds: result.Folds, Flows: map[*detect.FlowNetwork][2][]float64{}}
	opinions := append(make([]opinion, 0, 1+len(d.Refits)), judge(d.Judges, d.Classes, class, shown, raw))
	columns := chosen.Columns()
	for k := range d.Refits {
		refit := &d.Refits[k]
		opinions = append(opinions, judge(refit.Judges, d.Classes, class, shown, refit.raw(d.Cues, reading, raw, &result.Place)))
		result.refitted = appendRefit(result.refitted, columns, &opinions[1+k].scores)
	}
	final := opinions[0]
	if d.Averages {
		final = d.average(opinions, class, chosen)
	}
	result.Scores = final.scores
	if len(d.Views) == 0 {
		result.ByClass = final.byClass
	}
	analyzers.ScoreCorrect(final.byClass, class, &result.Scores)
	result.Rivals = analyzers.Rivals(final.byClass, class)
}
