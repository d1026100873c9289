package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// analyzePredictions joins the line of Analyze at its last two stages.
func analyzePredictions(ctx context.Context, request analysis, watch *stopwatch) (*run.Run, error) {
	prepared, given, err := preparePredictions(ctx, request)
	if err != nil {
		return nil, err
	}
	if prepared.Earlier {
		return prepared.Destination.openEarlier()
	}
	watch.Lap("read")
	p := prepared.Plan
	var rows []analyzers.Given
	var classes, groups []int
	for i, s := range p.Samples {
		rows = append(rows, given.byID[s.ID])
		classes = append(classes, slices.Index(given.classes, s.Class))
		groups = append(groups, p.Rows[i].Group)
	}
	calibrated := analyzers.CalibrateGiven(rows, classes, groups, len(given.classes))
	r := assembleScores(prepared.Info, p, request.Views.Names(), func(i int) analyzers.Scores {
		row := p.Label[i]
		return analyzers.ScoreGiven(rows[row], calibrated[row][classes[row]], classes[row])
	})
	for i, row := range p.Label {
		r.Samples[i].Rivals = []string{}
		for _, class := range analyzers.Rivals(calibrated[row], classes[row]) {
			r.Samples[i].Rivals = append(r.Samples[i].Rivals, given.classes[class])
		}
	}
	r.Summary.Warnings = slices.Concat(r.Summary.Warnings, given.warnings, warnOfRefusals(rows), warnOfFewGroups(p))
	r.Info.Seconds = watch.Seconds
	return prepared.Destination.Save(ctx, r)
}

// fewGroups is the size of a class under which calibration believes only a very good model.
const fewGroups = 50

func warnOfFewGroups(p *plan.Plan) []string {
	if len(p.Classes) > 1 && slices.Min(slices.Collect(maps.Values(p.GroupCounts))) >= fewGroups {
		return nil
	}
	return []string{fmt.Sprintf("calibration needs two classes, with %d unrelated rows in each, or it under-reports bias; add rows, or use --rule paper", fewGroups)}
}

func warnOfRefusals(rows []analyzers.Given) []string {
	var refused [3]int
	for _, row := range rows {
		for condition, p := range row {
			if p == nil {
				refused[condition]++
			}
		}
	}
	if refused == [3]int{} {
		return nil
	}
	return []string{fmt.Sprintf("of %d rows, the model gave no answer for %d from the image, %d from the text and %d from both; a refusal counts as wrong",
		len(rows), refused[predictions.Image], refused[predictions.Text], refused[predictions.Both])}
}

// predicted is what a user's model says of the rows that it has been given.
type predicted struct {
	byID     map[string]analyzers.Given
	classes  []string // in the order of its probabilities
	warnings []string
}

// readPredicted also skips the rows that the file lacks.
func readPredicted(path string, data *dataset.Set) (*predicted, error) {
	id := func(i int) string { return data.Samples[i].ID }
	samples := predictions.Samples{IDs: table.NewIDs(len(data.Samples), id), Count: len(data.Samples), Classes: data.ClassNames(), Sources: data.Sources}
	for _, skip := range data.Skipped {
		samples.IDs.Skip(skip.ID)
	}
	file, err := predictions.Read(path, samples)
	if err != nil {
		return nil, err
	}
	if err := file.CheckConditions(path, id); err != nil {
		return nil, err
	}
	p := &predicted{byID: map[string]analyzers.Given{}, classes: samples.Classes, warnings: file.Warnings}
	for i, lines := range file.Lines {
		if lines[predictions.Both] != 0 {
			p.byID[id(i)] = file.Given[i]
		}
	}
	return p, data.Drop(func(s *dataset.Sample) (reason, detail string) {
		if _, ok := p.byID[s.ID]; !ok {
			return "no predictions", fmt.Sprint(path, " has no row for it")
		}
		return "", ""
	})
}

// preparePredictions takes the place of all stages before the scores. It loads no model, and opens no image.
func preparePredictions(ctx context.Context, r analysis) (*preparedAnalysis, *predicted, error) {
	destination, err := r.Destination()
	if err != nil {
		return nil, nil, err
	}
	sets, err := readSets(ctx, r.Options, dataset.Rows)
	if err != nil {
		return nil, nil, err
	}
	info := r.Describe(sets)
	given, err := readPredicted(r.Predictions, sets.Data)
	if err != nil {
		return nil, nil, err
	}

	info.Settings.Predictions = disk.Absolute(r.Predictions)
	info.Model.Name = "predictions"
	if info.Model.Hash, err = disk.SHA256(r.Predictions); err != nil {
		return nil, nil, err
	}
	earlier := destination.holdsEarlierMethod(&info, Encoding{})
	if err := destination.Allows(&info); err != nil && !earlier {
		return nil, nil, err
	}
	return &preparedAnalysis{Plan: plan.Given(sets.Data, r.Sample, r.Seed), Info: info, Destination: destination, Earlier: earlier}, given, nil
}
