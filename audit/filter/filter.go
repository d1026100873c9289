// Package filter makes a harder split of a data set: it writes the rows that have certain labels, or rows whose classes
// are alike to both unimodal detectors, or all rows with weights to that end.
package filter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Result compares what was kept with the whole.
type Result struct {
	Before  Subset  `json:"before"`
	Kept    Subset  `json:"kept"`
	Control *Subset `json:"control,omitempty"`
	// EffectiveSize is Kish's: the number of unweighted rows that the weighted ones are worth. It is nil without weights.
	EffectiveSize *float64 `json:"effective_size,omitempty"`
	// Imbalance is the largest difference that matching or weighting has left between two classes' means of a unimodal
	// score, in standard deviations. It is nil without either.
	Imbalance *float64 `json:"imbalance,omitempty"`
	Warnings  []string `json:"warnings"`
}

// Subset describes some samples. If they have weights, so have its accuracies.
type Subset struct {
	File    string         `json:"file,omitempty"`
	Samples int            `json:"samples"`
	Classes map[string]int `json:"classes"`
	// Detectors were fitted on these samples alone, unless the run has the user's own. It is nil if they are too few.
	Detectors *run.Detectors `json:"detectors"`

	// These share nothing with the selection: TF-IDF on the captions' words, a tree on sizes and lengths, and detectors
	// on the features of Options.CheckModel. Each is nil if the samples are too few, or lack what it reads.
	Words       *run.Accuracy  `json:"words"`
	Metadata    *run.Accuracy  `json:"metadata"`
	SecondModel *run.Detectors `json:"check_model,omitempty"`

	// AsTestSet is nil for a run from predictions.
	AsTestSet *Nonlinear `json:"as_test_set,omitempty"`
}

// job is one call of Write.
type job struct {
	Options
	run    *run.Run // with its paths leading to where its files are now
	all    selection
	tags   []string      // as readTags gives them
	second *encode.Setup // nil without a second model

	// These are worked out when they are first needed.
	linearScores *scores
	kernelScores nonlinearScores
}

// Write writes the chosen rows, and measures how far one modality still goes on them.
func Write(ctx context.Context, r *run.Run, o Options) (*Result, error) {
	wanted, err := o.wanted()
	if err := cmp.Or(err, o.check(r)); err != nil {
		return nil, err
	}
	now, err := run.FollowForPictures(ctx, r, run.Hints{Data: o.Data, Images: o.Images})
	if err != nil {
		return nil, err
	}
	if err := o.checkFiles(r, now.Run); err != nil {
		return nil, err
	}
	j, err := newJob(ctx, now.Run, o)
	if err != nil {
		return nil, err
	}

	result := &Result{Warnings: []string{}}
	kept := j.choose(func(s *run.Sample) bool { return !o.drops(s) && (wanted[string(s.Bias)] || wanted[string(s.Kind)]) })
	if len(kept.samples) == 0 {
		return nil, fmt.Errorf("no sample of %s is left to keep; add to --keep, drop fewer rows, or leave --balance or --whole-groups out", r.Dir)
	}
	if o.way() != "" {
		if kept, err = j.debias(ctx, kept, result); err != nil {
			return nil, err
		}
	}
	either := count(kept.samples, func(s *run.Sample) analyzers.Kind { return s.Kind })[analyzers.Either]
	if either > 0 && !wanted[string(analyzers.Either)] && o.way() == "" {
		result.warn("%d of the %d samples kept are of the kind either: one modality is enough for them, so they make a split easier; for a harder one, use --keep needs-both,unsolved",
			either, len(kept.samples))
	}
	result.warnOfRun(now)
	result.warnOfFormat(&now.Info)

	files, rows := []string{o.Out}, []selection{kept}
	if o.Control != "" {
		files = append(files, o.Control)
		rows = append(rows, j.control(kept))
	}
	for _, file := range rows {
		if err := checkImages(ctx, file.samples); err != nil {
			return nil, err
		}
	}
	if err := j.checkAll(ctx, rows, result); err != nil {
		return nil, err
	}
	// Fitting takes a while, and a file may have come into the way meanwhile.
	if err := o.checkFiles(r, now.Run); err != nil {
		return nil, err
	}
	err = disk.Together(files, func(k int, temporary string) error {
		if err := j.write(ctx, rows[k], temporary); err != nil {
			return err
		}
		return table.CompressAs(temporary, files[k])
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// newJob does all that can fail before the fitting.
func newJob(ctx context.Context, r *run.Run, o Options) (j *job, err error) {
	j = &job{Options: o, run: r, all: everySample(r)}
	if err := dataset.CheckCopy(ctx, r.Info.Sources, r.Info.Settings.Reading); err != nil {
		return nil, err
	}
	if o.Weights {
		manifest := r.Info.Sources[0].Path
		if taken, _ := dataset.HasColumn(manifest, r.Info.Settings.Reading, o.weightColumn()); taken {
			return nil, fault.Usagef("%s has a column %s already; name another with --weight-column", manifest, safe.Short(o.weightColumn()))
		}
	}
	if j.tags, err = readTags(ctx, r); err != nil {
		return nil, err
	}
	return j, j.findSecondModel(ctx)
}

// checkImages refuses an image that is not the one that was labelled. One that is gone gets a warning elsewhere.
func checkImages(ctx context.Context, samples []*run.Sample) error {
	return parallel.For(ctx, len(samples), func(i int) error {
		s := samples[i]
		if s.ImageHash == "" { // a run from predictions never opened it
			return nil
		}
		for _, p := range s.Pictures() {
			if content, err := pixels.ReadFile(p.Path); err == nil && sha256.Sum256(content) != p.Image().Hash {
				return fmt.Errorf("%s has changed since the run, so the label of %s is not that of this image; put it back, or run analyze again", p.Path, safe.Short(s.ID))
			}
		}
		return nil
	})
}

// checkAll measures the whole run, the rows that were kept, and any control after them.
func (j *job) checkAll(ctx context.Context, rows []selection, result *Result) (err error) {
	if result.Kept, err = j.measure(ctx, rows[0], j.Out, result); err != nil {
		return err
	}
	if j.Control != "" {
		control, err := j.measure(ctx, rows[1], j.Control, result)
		if err != nil {
			return err
		}
		result.Control = &control
	}
	if err := j.before(ctx, result); err != nil {
		return err
	}
	if j.way() != "" {
		j.warnOfLeftovers(rows[0], result)
	}
	return j.warnOfReversals(ctx, rows[0], result)
}

func (j *job) write(ctx context.Context, rows selection, path string) error {
	chosen := map[int]dataset.Chosen{}
	for _, s := range rows.samples {
		row := dataset.Chosen{Text: s.Text}
		for _, p := range s.Pictures() {
			row.Images = append(row.Images, p.Path)
		}
		chosen[s.Row] = row
	}
	reading := j.run.Info.Settings.Reading
	if err := dataset.Copy(ctx, j.run.Info.Sources, reading, chosen, path); err != nil || rows.weights == nil {
		return err
	}
	return dataset.AddNumbers(path, reading, j.weightColumn(), rows.weights)
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// warnOfRun says what limits any split of a run.
func (r *Result) warnOfRun(now *run.Followed) {
	info := &now.Info
	if info.Settings.Sample > 0 || info.Settings.Reading.Limit > 0 {
		r.warn("the run labelled only %d of %d rows, and no others can be kept", len(now.Samples), now.Summary.Rows)
	}
	if info.Settings.Predictions == "" && (info.Method < run.Method || info.Train != nil || info.Settings.Detectors != "") {
		r.warn("the run's own detectors, shown as before, were fitted on other rows or by an earlier method; compare what is kept with a --control, and not with them")
	}
	if len(now.Lost) > 0 {
		r.warn("%s", now.Describe("their rows' paths will lead nowhere"))
	}
}
