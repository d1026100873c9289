package filter

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/baselines"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// checked is the part of some rows on which the detectors that had no part in the selection are tried. It is all of
// them, or as many as the run's own detectors learn from.
func (j *job) checked(rows selection) selection {
	rows = rows.where(notRepeat).shuffled(j.Seed, "checked rows")
	return rows.at(rows.places()[:min(len(rows.samples), plan.MaxFit)])
}

// A learner fits a detector on weighted rows, and returns what names a sample's class by its place among the classes.
type learner func(ctx context.Context, rows selection, classes []string) (func(*run.Sample) int, error)

// crossValidate learns from some rows and judges others, or the same, each by a detector that never saw its group.
// It gives 1 for a row that is judged rightly and else 0, or nil if the rows to learn from are too few.
func (j *job) crossValidate(ctx context.Context, learn learner, from, judged selection) (func(*run.Sample) float64, error) {
	classes := slices.Sorted(maps.Keys(from.byClass()))
	if len(classes) < 2 {
		return nil, nil
	}
	foldOf := j.folds(slices.Concat(from.samples, judged.samples))
	var training [detect.Folds]selection
	for fold := range training {
		training[fold] = from.where(func(s *run.Sample) bool { return foldOf[s.Group] != fold })
		if len(training[fold].byClass()) < len(classes) {
			return nil, nil
		}
	}
	var detectors [detect.Folds]func(*run.Sample) int
	err := parallel.For(ctx, detect.Folds, func(fold int) (err error) {
		detectors[fold], err = learn(ctx, training[fold].evened(), classes)
		return err
	})
	if err != nil {
		return nil, err
	}
	return func(s *run.Sample) float64 {
		return inClass(classes[detectors[foldOf[s.Group]](s)])(s)
	}, nil
}

// folds gives each of the samples' groups a fold. Groups are numbered afresh, since the run's numbers follow the manifest.
func (j *job) folds(samples []*run.Sample) map[int]int {
	var groups, classes []int
	all := byGroup(samples)
	for number, group := range all {
		for _, s := range group {
			groups = append(groups, number)
			classes = append(classes, slices.Index(j.run.Info.Classes, s.Class))
		}
	}
	folds := detect.SplitFolds(groups, classes, seeded.Rand(j.Seed, "checks"))
	foldOf := map[int]int{}
	for i, fold := range folds {
		foldOf[all[groups[i]][0].Group] = fold
	}
	return foldOf
}

// try is the accuracy of a detector that is fitted on some rows alone. It is nil if they are too few.
func (j *job) try(ctx context.Context, learn learner, rows selection) (*run.Accuracy, error) {
	correct, err := j.crossValidate(ctx, learn, rows, selection{})
	if correct == nil {
		return nil, err
	}
	return new(rows.accuracy(correct)), nil
}

func hasCaptions(rows selection) bool {
	return slices.ContainsFunc(rows.samples, func(s *run.Sample) bool { return s.Text != "" })
}

func learnWords(ctx context.Context, rows selection, classes []string) (func(*run.Sample) int, error) {
	examples := make([]baselines.WordsExample, len(rows.samples))
	for i, s := range rows.samples {
		examples[i] = baselines.WordsExample{Caption: baselines.CountWords(s.Text), Class: slices.Index(classes, s.Class), Weight: rows.weight(i)}
	}
	detector, err := baselines.FitWords(ctx, examples, len(classes))
	return func(s *run.Sample) int { return floats.MaxIdx(detector.LogProbabilities(baselines.CountWords(s.Text))) }, err
}

// metadataLearner reads the rows' image files, whose sizes a run does not keep. One of them may be unreadable.
func (j *job) metadataLearner(ctx context.Context, rows selection) (learner, error) {
	files := make([]dataset.Sample, len(rows.samples))
	err := parallel.For(ctx, len(files), func(i int) error {
		s := rows.samples[i]
		content, err := pixels.ReadFile(s.Image)
		if err != nil {
			return unreadable{s.Image, err}
		}
		info, err := pixels.Check(content)
		if err != nil {
			return unreadable{s.Image, err}
		}
		files[i] = s.AsRead()
		files[i].Image = dataset.Image{Format: info.Format, Width: info.Width, Height: info.Height, Bytes: len(content)}
		return nil
	})
	if err != nil {
		return nil, err
	}
	fileOf := map[*run.Sample]*dataset.Sample{}
	for i, s := range rows.samples {
		fileOf[s] = &files[i]
	}

	_, ownIDs := j.run.Info.Sources[0].Columns["id"]
	return func(_ context.Context, rows selection, classes []string) (func(*run.Sample) int, error) {
		examples := make([]baselines.MetadataExample, len(rows.samples))
		for i, s := range rows.samples {
			examples[i] = baselines.MetadataExample{Sample: fileOf[s], Class: slices.Index(classes, s.Class), Weight: rows.weight(i)}
		}
		detector := baselines.FitMetadata(examples, len(classes), baselines.MetadataFields(ownIDs))
		return func(s *run.Sample) int { return detector(fileOf[s]) }, nil
	}, nil
}

// unreadable is an image that cannot be read.
type unreadable struct {
	path  string
	fault error
}

func (u unreadable) Error() string { return u.path + ": " + u.fault.Error() }
