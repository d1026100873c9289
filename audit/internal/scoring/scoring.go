// Package scoring fits the detectors and the views over a data set, and scores its rows.
package scoring

import (
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/benefit"
	"github.com/modality-bias-eval/modbias/analyzers/causal"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/analyzers/flow"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Row is a sample's part in the fit.
type Row struct {
	Class, Group int
	Folds        [detector.Splits]int
}

// Job is a data set to fit and score.
type Job struct {
	Rows    []Row
	Classes int
	Views   []string
	Seed    int64
	// Features reads a row's features. It is called from several goroutines.
	Features func(row int) (features.Pair, error)
	Log      io.Writer
}

// Fitted holds everything that scores a row.
type Fitted struct {
	job   Job
	space *detector.Space
	tasks [detector.Splits][]task
}

// task is one class against the others, in one split. Two classes make one task.
type task struct {
	probes  *detector.Probes
	benefit *benefit.Detectors
	flow    *flow.Model   // nil if the view is not wanted
	causal  *causal.Model // likewise
}

// Task says which task judges a class, and whether the class is the one in question there (+1) or the other (-1).
func Task(class, classes int) (index int, sign float64) {
	if classes == 2 {
		return 0, float64(2*class - 1)
	}
	return class, 1
}

// Fit learns from the given rows, whose embeddings, and then whose tokens, it holds in memory meanwhile.
func (j Job) Fit(ctx context.Context, rows []int) (*Fitted, error) {
	last, _ := Task(j.Classes-1, j.Classes)
	bar := progress.Start(j.Log, "Fitting", int64(1+detector.Splits*(last+1)), "steps")
	defer bar.End()

	f := &Fitted{job: j}
	points, err := f.fitSpace(ctx, rows)
	var pairs []features.Pair
	if err == nil && slices.Contains(j.Views, analyzers.Flow) {
		pairs, err = j.load(ctx, rows, func(it features.Item) features.Item {
			return features.Item{Tokens: it.Tokens, Vectors: slices.Clone(it.Vectors)}
		})
	}
	if err != nil {
		return nil, err
	}
	bar.Add(1)

	// A split alone has work for only five or six cores, so all splits and their tasks run at once.
	splits, ctx := errgroup.WithContext(ctx)
	for split := range f.tasks {
		splits.Go(func() error {
			problems := j.problems(rows, split)
			probes, err := detector.FitProbes(ctx, points, problems)
			if err != nil {
				return err
			}
			f.tasks[split] = make([]task, len(problems))
			return parallel.For(ctx, len(problems), func(k int) (err error) {
				defer bar.Add(1)
				seed := seeded.Rand(j.Seed, fmt.Sprint("task ", split, k)).Int64()
				f.tasks[split][k], err = j.fitViews(ctx, problems[k], probes[k], points, pairs, seed)
				return err
			})
		})
	}
	return f, splits.Wait()
}

// load reads the rows' features, and holds only what keep copies of each.
func (j Job) load(ctx context.Context, rows []int, keep func(features.Item) features.Item) ([]features.Pair, error) {
	pairs := make([]features.Pair, len(rows))
	return pairs, parallel.For(ctx, len(rows), func(i int) error {
		pair, err := j.Features(rows[i])
		pairs[i] = features.Pair{keep(pair[0]), keep(pair[1])}
		return err
	})
}

func (f *Fitted) fitSpace(ctx context.Context, rows []int) ([]detector.Point, error) {
	pairs, err := f.job.load(ctx, rows, func(it features.Item) features.Item {
		return features.Item{Whole: slices.Clone(it.Whole), Core: slices.Clone(it.Core), Rest: slices.Clone(it.Rest)}
	})
	if err != nil {
		return nil, err
	}
	if f.space, err = detector.FitSpace(ctx, pairs, slices.Contains(f.job.Views, analyzers.Causal)); err != nil {
		return nil, err
	}
	points := make([]detector.Point, len(rows))
	return points, parallel.For(ctx, (len(rows)+chunk-1)/chunk, func(c int) error {
		copy(points[c*chunk:], f.space.Locate(pairs[c*chunk:min(len(rows), (c+1)*chunk)]))
		return nil
	})
}

func (j Job) problems(rows []int, split int) (all []detector.Task) {
	groups, folds := make([]int, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		groups[i], folds[i] = j.Rows[row].Group, j.Rows[row].Folds[split]
	}
	for class := range j.Classes {
		if _, sign := Task(class, j.Classes); sign < 0 {
			continue
		}
		signs := slices.Repeat([]float64{-1}, len(rows))
		for i, row := range rows {
			if j.Rows[row].Class == class {
				signs[i] = 1
			}
		}
		all = append(all, detector.Task{Sign: signs, Group: groups, Fold: folds})
	}
	return all
}

func (j Job) fitViews(ctx context.Context, problem detector.Task, probes *detector.Probes,
	points []detector.Point, pairs []features.Pair, seed int64,
) (t task, err error) {
	signals := make([]detector.Signals, len(points))
	for i := range points {
		signals[i] = probes.Signals(&points[i], problem.Fold[i])
	}
	t = task{probes: probes, benefit: benefit.Fit(problem, signals)}
	if slices.Contains(j.Views, analyzers.Causal) {
		t.causal = causal.Fit(problem, signals)
	}
	if slices.Contains(j.Views, analyzers.Flow) {
		t.flow, err = flow.Fit(ctx, problem, signals, pairs, seed)
	}
	return t, err
}
