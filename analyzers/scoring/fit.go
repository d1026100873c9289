package scoring

import (
	"context"
	"fmt"
	"io"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/shortcuts"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// FitState is what it takes to score the fit rows, and copies of them, as if their groups had not been learned from.
// Its exported part is plain data, and is enough for the rows of another data set.
type FitState struct {
	Groups *Groups
	Cues   *detect.FitState

	position map[int]int       // of each row among the fit rows
	raw      [][]detect.Scores // by fit row, and then by problem
}

// Fit joins the near copies among some rows, draws their folds, and learns from them. It holds their embeddings, and
// then their tokens, in memory meanwhile.
func Fit(ctx context.Context, data Data, rows []int, chosen analyzers.ViewSet, seed int64, log io.Writer) (*Detectors, *FitState, error) {
	bases, err := fitBases(ctx, data, rows)
	if err != nil {
		return nil, nil, err
	}
	groups, err := joinGroups(ctx, data, rows, bases, seed)
	if err != nil {
		return nil, nil, err
	}
	last, _ := detect.ProblemOf(data.Classes-1, data.Classes)
	problems := last + 1
	bar := progress.Start(log, "Fitting", int64(3+problems), "steps")
	defer bar.End()

	fitted, err := fitCues(ctx, data, groups, chosen.Needs().Masked)
	if err != nil {
		return nil, nil, err
	}
	bar.Add(1)

	d := &Detectors{Classes: data.Classes, Views: chosen.Names(), Cues: fitted.Model, TokenBases: bases, Averages: true, Judges: make([]Calibrators, problems)}
	var pairs []features.Pair
	if chosen.Needs().Tokens {
		if pairs, err = loadTokens(ctx, data, groups.Rows, bases); err != nil {
			return nil, nil, err
		}
	}
	err = parallel.For(ctx, problems, func(k int) (err error) {
		defer bar.Add(1)
		t := training(fitted, groups, k)
		t.Pairs = pairs
		t.Classes = data.Classes
		t.Seed = seeded.Rand(seed, fmt.Sprint("problem ", k)).Int64()
		d.Judges[k], err = fitCalibrators(ctx, t, chosen)
		return err
	})
	if err != nil {
		return nil, nil, err
	}

	if d.Shortcuts, err = shortcuts.Find(ctx, fitted, d.ownProbabilities(fitted)); err != nil {
		return nil, nil, err
	}
	bar.Add(1)

	if d.Refits, err = (refitter{d, fitted, groups, pairs, chosen}).all(ctx, seed); err != nil {
		return nil, nil, err
	}
	bar.Add(1)
	return d, newFitState(fitted, groups), nil
}

func fitCues(ctx context.Context, data Data, groups *Groups, masked bool) (*detect.Fitted, error) {
	rows := make([]detect.Row, len(groups.Rows))
	err := data.each(ctx, groups.Rows, func(i int, pair *features.Pair) {
		row := &data.Rows[groups.Rows[i]]
		rows[i] = detect.Row{Sample: sample(row.Caption, pair, masked), Class: row.Class, Group: groups.Group[i]}
	})
	if err != nil {
		return nil, err
	}
	return detect.Fit(ctx, rows, data.Classes)
}

func training(fitted *detect.Fitted, groups *Groups, problem int) analyzers.Training {
	t := analyzers.Training{Group: groups.Group, Raw: fitted.Scores[problem]}
	for i, class := range fitted.Classes {
		t.Sign = append(t.Sign, signIn(&fitted.Model.Problems[problem], class))
		t.Folds = append(t.Folds, groups.Place(i).Folds)
	}
	return t
}

// signIn is +1 for a problem's own class, and -1 for any other.
func signIn(problem *detect.Problem, class int) float64 {
	if class == problem.Class {
		return 1
	}
	return -1
}

func fitCalibrators(ctx context.Context, t analyzers.Training, chosen analyzers.ViewSet) (j Calibrators, err error) {
	j.Coalitions = analyzers.FitCoalitions(t)
	for _, view := range chosen {
		scorer, err := view.Learn(ctx, t)
		if err != nil {
			return j, err
		}
		j.Scorers = append(j.Scorers, scorer)
	}
	return j, nil
}

// ownProbabilities gives what the image and the text detector say of each fit row's own class.
func (d *Detectors) ownProbabilities(fitted *detect.Fitted) [][2]float64 {
	own := make([][2]float64, len(fitted.Classes))
	for i, class := range fitted.Classes {
		k, sign := detect.ProblemOf(class, d.Classes)
		p := d.Judges[k].Coalitions.Probabilities(&fitted.Scores[k][i], sign)
		own[i] = [2]float64{p.Image, p.Text}
	}
	return own
}

func newFitState(fitted *detect.Fitted, groups *Groups) *FitState {
	m := &FitState{Groups: groups, Cues: fitted.Memory, position: map[int]int{}}
	for i, row := range groups.Rows {
		var raw []detect.Scores
		for _, byRow := range fitted.Scores {
			raw = append(raw, byRow[i])
		}
		m.position[row] = i
		m.raw = append(m.raw, raw)
	}
	return m
}
