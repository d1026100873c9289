package filter

// This file stands for the other use of a split: as a test set, for a detector that has learned from all the other rows.
// Such a detector knows more than one that is fitted within the split, and may see what our linear ones do not.

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/balance"
	"github.com/modality-bias-eval/modbias/analyzers/baselines"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// Nonlinear holds the accuracies of RBF detectors that have learned from the whole run, but for each row's own group.
type Nonlinear struct {
	Image run.Accuracy `json:"image"`
	Text  run.Accuracy `json:"text"`
}

// nonlinearScores is what those detectors say of each sample but the repeats, by modality and then by class.
type nonlinearScores map[*run.Sample]*[2][]float64

// nonlinear fits them on its first call. It gives nil for a run from predictions, which has no features.
func (j *job) nonlinear(ctx context.Context) (_ nonlinearScores, err error) {
	if j.kernelScores == nil && j.run.Info.Settings.Predictions == "" {
		j.kernelScores, err = j.fitKernels(ctx)
	}
	return j.kernelScores, err
}

func (j *job) fitKernels(ctx context.Context) (nonlinearScores, error) {
	scores := nonlinearScores{}
	var learned, others []*run.Sample
	for _, group := range byGroup(j.all.where(notRepeat).shuffled(j.Seed, "kernel").samples) {
		if len(learned)+len(group) <= baselines.KernelRows {
			learned = append(learned, group...)
		} else {
			others = append(others, group...)
		}
		for _, s := range group {
			scores[s] = new([2][]float64)
		}
	}
	if len(count(learned, class)) < 2 {
		return nil, nil
	}
	store, err := run.OpenStore(j.run, j.Store)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	embeddings, err := embed(store, learned)
	if err != nil {
		return nil, err
	}
	var classes, groups []int
	for _, s := range learned {
		classes = append(classes, slices.Index(j.run.Info.Classes, s.Class))
		groups = append(groups, s.Group)
	}

	var kernels [2]*baselines.Kernel
	err = parallel.For(ctx, len(kernels), func(m int) (err error) {
		var leftOut [][]float64
		kernels[m], leftOut, err = baselines.FitKernel(embeddings[m], classes, groups, len(j.run.Info.Classes))
		for i, byClass := range leftOut {
			scores[learned[i]][m] = byClass
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	chunks := slices.Collect(slices.Chunk(others, 256))
	return scores, parallel.For(ctx, len(chunks), func(c int) error { return scores.add(kernels, store, chunks[c]) })
}

func (n nonlinearScores) add(kernels [2]*baselines.Kernel, store *run.Store, samples []*run.Sample) error {
	embeddings, err := embed(store, samples)
	if err != nil {
		return err
	}
	for m, kernel := range kernels {
		byClass := kernel.Score(embeddings[m])
		for i, s := range samples {
			for _, score := range byClass.Row(i) {
				n[s][m] = append(n[s][m], float64(score))
			}
		}
	}
	return nil
}

func embed(store *run.Store, samples []*run.Sample) (embeddings [2]linalg.Matrix, err error) {
	for i, s := range samples {
		pair, err := store.Embeddings(s)
		if err != nil {
			return embeddings, err
		}
		for m, vector := range pair {
			if i == 0 {
				embeddings[m] = linalg.NewMatrix(len(samples), len(vector))
			}
			linalg.Normalise(vector)
			copy(embeddings[m].Row(i), vector)
		}
	}
	return embeddings, nil
}

// addNonlinear adds the scores of each detector that is clearly above chance to those that classes are to be alike in.
// Matching on one that knows nothing would only cost rows.
func (j *job) addNonlinear(ctx context.Context, samples []*run.Sample, rows []balance.Row) error {
	whole, err := j.tryNonlinear(ctx, j.all.where(notRepeat).evened())
	if whole == nil {
		return err
	}
	classes := len(j.run.Info.Classes)
	for m, accuracy := range []run.Accuracy{whole.Image, whole.Text} {
		if accuracy.Interval[0] <= 100/float64(len(j.run.Summary.Classes)) {
			continue
		}
		for i, s := range samples {
			rows[i].Scores = slices.Concat(rows[i].Scores, j.kernelScores[s][m][:classes-1]) // the last class's follows from the others
		}
	}
	return nil
}

// tryNonlinear measures the detectors on some rows. It gives nil if there are no detectors, or no such rows.
func (j *job) tryNonlinear(ctx context.Context, rows selection) (*Nonlinear, error) {
	scores, err := j.nonlinear(ctx)
	rows = rows.where(notRepeat)
	if err != nil || scores == nil || len(rows.samples) == 0 {
		return nil, err
	}
	accuracy := func(m int) run.Accuracy {
		return rows.accuracy(func(s *run.Sample) float64 { return inClass(j.run.Info.Classes[floats.MaxIdx(scores[s][m])])(s) })
	}
	return &Nonlinear{accuracy(0), accuracy(1)}, nil
}
