package audit

import (
	"context"
	"encoding/hex"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// assembleRun makes a run of what the detectors have found, beside what the metadata alone can tell.
func assembleRun(ctx context.Context, e *encodedPlan, groups *scoring.Groups, detectors *scoring.Detectors, results []scoring.Result) (*run.Run, error) {
	p := e.Plan.WithPlaces(groups, results)
	baseline, err := metadataBaseline(ctx, p)
	if err != nil {
		return nil, err
	}
	r := assembleScores(e.Info, p, detectors.Views, func(i int) analyzers.Scores { return results[i].Scores })
	ids := shortcutIDs(detectors.Shortcuts)
	placeholders, copies := p.Data.Placeholders(), p.Copies()
	repeats := nameRepeats(p, r.Samples)
	for i, row := range p.Label {
		s, read := &r.Samples[i], p.Samples[row]
		s.Folds = p.Places[row].Folds[:]
		s.Copies, s.Windows, s.Strongest = copies[row], read.Windows, results[i].Parts
		s.Flags = sampleFlags(read, placeholders, p.Places[row].NearCopy)
		if read.MoreImages != nil {
			r.Summary.SeveralImages++
		}
		s.Highlights = results[i].Highlights
		s.Rivals = []string{}
		for _, class := range results[i].Rivals {
			s.Rivals = append(s.Rivals, p.Classes[class])
		}
		for _, k := range results[i].Carried {
			s.Shortcuts = append(s.Shortcuts, ids[k])
		}
	}
	if r.Summary.Shortcuts, err = describeShortcuts(ctx, r, detectors.Shortcuts); err != nil {
		return nil, err
	}
	r.Summary.Shortcuts = slices.Insert(r.Summary.Shortcuts, 0, repeats...)
	r.Attach(run.RefitsFile, scoring.Refitted(results))
	r.Networks = detectors.Networks()
	if r.Networks != nil {
		r.TokenBases = detectors.TokenBases
	}
	r.Summary.NearCopies = new(p.NearCopies())
	r.Summary.Metadata = baseline
	r.Summary.Warnings = append(r.Summary.Warnings, slices.Concat(p.Warnings(), warnOfMetadata(baseline), e.Warnings, warnOfCutCaptions(r.Samples))...)
	return r, nil
}

// assembleScores makes a run of the scores of a plan's rows, wherever they come from. scored lists the views that
// they are of. Saving the run gives it its labels.
func assembleScores(info run.Info, p *plan.Plan, scored []string, scores func(i int) analyzers.Scores) *run.Run {
	info.Classes = p.Classes
	views, _ := analyzers.SelectViews(scored) // they have given the scores, so they are known
	for _, c := range views.Columns() {
		info.Scores = append(info.Scores, c.Name)
	}
	samples := make([]run.Sample, len(p.Label))
	for i, row := range p.Label {
		samples[i] = newSample(p, row, &info.Settings)
		samples[i].Scores = scores(i)
	}
	return &run.Run{Info: info, Summary: countRows(p), Samples: samples, Skipped: allSkipped(p)}
}

func newSample(p *plan.Plan, row int, settings *run.Settings) run.Sample {
	read := p.Samples[row]
	s := run.Sample{
		ID: read.ID, Class: read.Class, Group: p.ShownGroup[row], Text: read.Text,
		Source: read.Source, Line: read.Line, Row: read.Row, By: byColumn(settings.Reading.By, read.By),
	}
	var pictures []run.Picture
	for _, img := range read.Images() {
		picture := run.Picture{Path: disk.Absolute(img.Path), Transparent: img.Transparent}
		if img.Bytes > 0 { // predictions need none opened
			picture.Hash = hex.EncodeToString(img.Hash[:])
		}
		pictures = append(pictures, picture)
	}
	s.SetPictures(pictures)
	if label, forced := p.Forced[row]; forced {
		s.Bias = label
		s.Kind = analyzers.Repeat
	}
	return s
}

// byColumn pairs a row's values with their columns' names.
func byColumn(columns, values []string) map[string]string {
	if len(columns) == 0 {
		return nil
	}
	byColumn := make(map[string]string, len(columns))
	for i, column := range columns {
		byColumn[column] = values[i]
	}
	return byColumn
}

// countRows is the part of the summary that no rule changes.
func countRows(p *plan.Plan) run.Summary {
	s := run.Summary{
		Rows: p.Data.Rows(), Fitted: p.Fitted(), Groups: p.GroupCounts, Repeats: p.Repeats(), Overlap: p.Overlap(),
		Shortcuts: []run.Shortcut{}, Warnings: append([]string{}, p.Data.Warnings()...),
	}
	s.Skipped, s.SkippedByClass = p.Data.SkipCounts()
	if p.Train != nil {
		for _, warning := range p.Train.Warnings() {
			s.Warnings = append(s.Warnings, "in the training data, "+warning)
		}
	}
	return s
}

// allSkipped numbers the training data's manifests after the data's.
func allSkipped(p *plan.Plan) []dataset.Skip {
	all := p.Data.Skipped
	if p.Train != nil {
		for _, skip := range p.Train.Skipped {
			skip.Source += len(p.Data.Sources)
			all = append(all, skip)
		}
	}
	return all
}
