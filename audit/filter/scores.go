package filter

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/balance"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/predictions"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// scores holds, for each sample, what the image and the text detector say of every class. A run keeps only what they
// say of the sample's own, and rows of different classes cannot be compared by that.
type scores struct {
	rows      map[*run.Sample]balance.Row // without their Class
	shortcuts int
}

func (j *job) unimodalScores(ctx context.Context) (scores, error) {
	info := &j.run.Info
	predicted := info.Settings.Predictions != ""
	twoClasses := len(info.Classes) == 2 && info.Settings.Chance == 0
	switch {
	case twoClasses && (predicted || info.Method >= run.QuietCues):
		return j.storedScores(), nil
	case predicted:
		return j.predictedScores()
	}
	return j.freshScores(ctx)
}

// logOdds is finite even for a detector that is certain.
func logOdds(p float64) float64 {
	const least = 1e-6
	return math.Log(max(p, least) / max(1-p, least))
}

// storedScores is for two classes, where the odds of one are those against the other.
func (j *job) storedScores() scores {
	named := j.run.Summary.Shortcuts
	all := scores{rows: map[*run.Sample]balance.Row{}, shortcuts: len(named)}
	for _, s := range j.all.samples {
		sign := 1.0
		if s.Class != j.run.Info.Classes[0] {
			sign = -1
		}
		row := balance.Row{Scores: []float64{sign * logOdds(s.Scores.PImage), sign * logOdds(s.Scores.PText)}}
		for k, shortcut := range named {
			if slices.Contains(s.Shortcuts, shortcut.ID) {
				row.Carries = append(row.Carries, k)
			}
		}
		all.rows[s] = row
	}
	return all
}

// predictedScores reads the user's predictions again.
func (j *job) predictedScores() (scores, error) {
	info := &j.run.Info
	path := info.Settings.Predictions
	if hash, err := disk.SHA256(path); err != nil || hash != info.Model.Hash {
		return scores{}, fault.Errorf(err, "%s is gone or has changed since the run, and only it has the probabilities of all classes; put it back, or run analyze again", path)
	}
	file, err := predictions.Read(path, predictions.SamplesOf(j.run))
	if err != nil {
		return scores{}, err
	}
	var classes, groups []int
	for _, s := range j.all.samples {
		classes = append(classes, slices.Index(info.Classes, s.Class))
		groups = append(groups, s.Group)
	}
	all := scores{rows: map[*run.Sample]balance.Row{}}
	for i, byClass := range analyzers.CalibrateGiven(file.Given, classes, groups, len(info.Classes)) {
		var row balance.Row
		for _, p := range byClass {
			row.Scores = append(row.Scores, logOdds(p.Image), logOdds(p.Text))
		}
		all.rows[j.all.samples[i]] = row
	}
	return all, nil
}

// freshScores fits detectors on the run's samples again. That also serves a run of method 1, whose own scores miss
// quiet cues.
func (j *job) freshScores(ctx context.Context) (scores, error) {
	f, err := j.fit(ctx, j.all.samples, j.ownEncoder)
	if err == nil {
		defer f.close()
	}
	if errors.Is(err, errTooFew) || err == nil && len(f.plan.Samples) < len(j.all.samples) {
		return scores{}, fault.Errorf(ErrUnlike, "a class of %s has too few groups to fit the detectors that %s needs; analyze more rows, or leave that class out with --classes", j.run.Dir, j.way())
	}
	if err != nil {
		return scores{}, err
	}

	asked := f.data.Classes
	if asked == 2 {
		asked = 1 // the other class's odds follow
	}
	all := scores{rows: map[*run.Sample]balance.Row{}, shortcuts: len(f.detectors.Shortcuts)}
	results, err := scoring.Score(ctx, f.detectors, f.memory, f.data, f.plan.Label, j.Log)
	if err != nil {
		return scores{}, err
	}
	for i, row := range f.plan.Label {
		scored := balance.Row{Carries: results[i].Carried}
		for _, p := range results[i].ByClass[:asked] {
			scored.Scores = append(scored.Scores, logOdds(p.Image), logOdds(p.Text))
		}
		all.rows[j.all.samples[f.plan.Samples[row].Row]] = scored
	}
	return all, nil
}
