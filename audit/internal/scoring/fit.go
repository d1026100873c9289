package scoring

import (
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Row is a sample's part in the fit.
type Row struct {
	Class, Group int
	Folds        [detect.Splits]int
}

// Data is a data set's rows, with their features.
type Data struct {
	Rows    []Row
	Classes int
	// Features reads a row's features. It is called from several goroutines.
	Features func(row int) (features.Pair, error)
}

// Fit learns from the given rows, whose embeddings, and then whose tokens, it holds in memory meanwhile.
func Fit(ctx context.Context, data Data, rows []int, chosen views.Set, seed int64, log io.Writer) (*Detectors, error) {
	last, _ := detect.ProblemOf(data.Classes-1, data.Classes)
	bar := progress.Start(log, "Fitting", int64(1+detect.Splits*(last+1)), "steps")
	defer bar.End()

	space, points, err := fitSpace(ctx, data, rows, chosen.Needs().Masked)
	if err != nil {
		return nil, err
	}
	var pairs []features.Pair
	if chosen.Needs().Tokens {
		if pairs, err = data.load(ctx, rows, keepTokens); err != nil {
			return nil, err
		}
	}
	bar.Add(1)

	// A split alone has work for only five or six cores, so all splits and their problems run at once.
	d := &Detectors{Classes: data.Classes, Views: chosen.Names(), Space: space}
	splits, ctx := errgroup.WithContext(ctx)
	for split := range d.Judges {
		splits.Go(func() error {
			problems := data.problems(rows, split)
			probes, err := detect.FitProbes(ctx, points, problems)
			if err != nil {
				return err
			}
			d.Judges[split] = make([]Judge, len(problems))
			return parallel.For(ctx, len(problems), func(k int) (err error) {
				defer bar.Add(1)
				training := views.Training{Problem: problems[k], Pairs: pairs, Seed: seeded.Rand(seed, fmt.Sprint("task ", split, k)).Int64()}
				d.Judges[split][k], err = fitJudge(ctx, training, probes[k], points, chosen)
				return err
			})
		})
	}
	return d, splits.Wait()
}

// A record's values share one array. These copy a part of it, so that the remainder can be freed.
func keepTokens(it features.Item) features.Item {
	return features.Item{Tokens: it.Tokens, Vectors: slices.Clone(it.Vectors)}
}

func keepEmbeddings(it features.Item) features.Item {
	return features.Item{Whole: slices.Clone(it.Whole), Core: slices.Clone(it.Core), Rest: slices.Clone(it.Rest)}
}

// load reads the rows' features, and holds only what keep copies of each.
func (data Data) load(ctx context.Context, rows []int, keep func(features.Item) features.Item) ([]features.Pair, error) {
	pairs := make([]features.Pair, len(rows))
	return pairs, parallel.For(ctx, len(rows), func(i int) error {
		pair, err := data.Features(rows[i])
		pairs[i] = features.Pair{keep(pair[0]), keep(pair[1])}
		return err
	})
}

func fitSpace(ctx context.Context, data Data, rows []int, masked bool) (*detect.Space, []detect.Point, error) {
	pairs, err := data.load(ctx, rows, keepEmbeddings)
	if err != nil {
		return nil, nil, err
	}
	space, err := detect.FitSpace(ctx, pairs, masked)
	if err != nil {
		return nil, nil, err
	}
	points := make([]detect.Point, len(rows))
	return space, points, inChunks(ctx, len(rows), func(from, to int) error {
		copy(points[from:], space.Locate(pairs[from:to]))
		return nil
	})
}

func (data Data) problems(rows []int, split int) (all []detect.Problem) {
	groups, folds := make([]int, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		groups[i] = data.Rows[row].Group
		folds[i] = data.Rows[row].Folds[split]
	}
	for class := range data.Classes {
		if _, sign := detect.ProblemOf(class, data.Classes); sign < 0 {
			continue
		}
		signs := slices.Repeat([]float64{-1}, len(rows))
		for i, row := range rows {
			if data.Rows[row].Class == class {
				signs[i] = 1
			}
		}
		all = append(all, detect.Problem{Sign: signs, Group: groups, Fold: folds})
	}
	return all
}

func fitJudge(ctx context.Context, training views.Training, probes *detect.Probes, points []detect.Point, chosen views.Set) (j Judge, err error) {
	training.Signals = make([]detect.Signals, len(points))
	for i := range points {
		training.Signals[i] = probes.Signals(&points[i], training.Problem.Fold[i])
	}
	j = Judge{Probes: probes, Coalitions: views.FitCoalitions(training)}
	for _, view := range chosen {
		scorer := view.Scorer
		if view.Fit != nil {
			if scorer, err = view.Fit(ctx, training); err != nil {
				return j, err
			}
		}
		j.Scorers = append(j.Scorers, scorer)
	}
	return j, nil
}
