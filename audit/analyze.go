package audit

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/metadata"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// analysis is one call of Analyze.
type analysis struct {
	Options
	run         *run.Run
	data, train *dataset.Set // train is nil without Options.Train
	plan        *plan.Plan
	lap         time.Time
}

// prepare checks the options.
func prepare(o Options) (*analysis, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	views := analyzers.Views()
	if o.Predictions != "" {
		views = []string{analyzers.Benefit}
	}
	rule, err := o.Labelling.over(defaultRule("", views, o.Seed), views)
	return newAnalysis(o, rule), err
}

func newAnalysis(o Options, rule analyzers.Rule) *analysis {
	settings := run.Settings{Rule: rule, Seed: o.Seed, Reading: o.Reading, Sample: o.Sample}
	return &analysis{Options: o, lap: time.Now(), run: &run.Run{Dir: o.Out, Info: run.Info{Settings: settings, Seconds: map[string]float64{}}}}
}

// Analyze labels each sample of a data set UI, MB or UT, and writes the run folder.
// On first use it downloads ONNX Runtime and the model.
func Analyze(ctx context.Context, o Options) (*run.Run, error) {
	a, err := prepare(o)
	if err != nil {
		return nil, err
	}
	work := (*analysis).withModel
	if o.Predictions != "" {
		work = (*analysis).withPredictions
	}
	previous, err := run.Existing(o.Out, o.Overwrite)
	if err != nil {
		return nil, err
	}
	if o.Overwrite {
		previous = nil
	}
	if err := work(a, ctx, previous); err != nil {
		return nil, err
	}
	return finish(ctx, a.run)
}

// withModel does all that can fail quickly before it downloads or encodes anything.
func (a *analysis) withModel(ctx context.Context, previous *run.Info) error {
	target, err := a.target()
	if err != nil {
		return err
	}
	if err := a.read(ctx, dataset.Pairs); err != nil {
		return err
	}
	if a.plan, err = plan.New(a.data, a.train, a.Sample, a.Seed); err != nil {
		return err
	}
	a.timed("read")

	job, err := a.open(ctx, target)
	if err != nil {
		return err
	}
	defer job.Close()
	if err := checkSame(a.Out, previous, &a.run.Info); err != nil {
		return err
	}
	a.timed("model")
	if err := a.encode(ctx, job); err != nil {
		return err
	}
	a.timed("encode")
	if err := a.score(ctx, job); err != nil {
		return err
	}
	a.warnOfJob(job)
	if err := a.warnOfCaptions(ctx, job); err != nil {
		return err
	}
	return job.Close()
}

func (a *analysis) timed(stage string) {
	a.run.Info.Seconds[stage], a.lap = time.Since(a.lap).Round(time.Millisecond).Seconds(), time.Now()
}

func (a *analysis) warn(warnings ...string) {
	a.run.Summary.Warnings = append(a.run.Summary.Warnings, warnings...)
}

func (a *analysis) sets() []*dataset.Set {
	return slices.DeleteFunc([]*dataset.Set{a.data, a.train}, func(s *dataset.Set) bool { return s == nil })
}

func (a *analysis) read(ctx context.Context, need dataset.Need) (err error) {
	if a.data, err = dataset.Read(ctx, a.Data, a.Reading, need, a.Seed, a.Log); err != nil {
		return err
	}
	if len(a.Train) > 0 {
		reading := a.Reading
		reading.Limit, reading.By = 0, nil
		if a.train, err = dataset.Read(ctx, a.Train, reading, need, a.Seed, a.Log); err != nil {
			return err
		}
	}
	for _, set := range a.sets() {
		for _, source := range set.Sources {
			progress.Note(a.Log, "%s", source)
		}
	}
	a.run.Info.InputHash = inputHash(a.sets())
	return nil
}

// encode fills the store. Damage inside an image shows only when it is decoded, and its rows then leave the plan.
func (a *analysis) encode(ctx context.Context, job *encode.Job) error {
	for {
		faults, err := job.Fill(ctx, a.plan.Samples, a.plan.Needed())
		if err != nil {
			return err
		}
		if len(faults) == 0 {
			break
		}
		if err := a.drop(faults); err != nil {
			return err
		}
		if a.plan, err = plan.New(a.data, a.train, a.Sample, a.Seed); err != nil {
			return err
		}
	}
	info := &a.run.Info
	info.Runtime, info.Features.ImageBasis, info.Features.TextBasis = job.Store.Runtime, job.Bases[features.Image].ID, job.Bases[features.Text].ID
	return nil
}

// drop skips the rows whose images do not decode.
func (a *analysis) drop(faults map[store.Hash]*pixels.Fault) error {
	for _, set := range a.sets() {
		err := set.Drop(func(s *dataset.Sample) (reason, detail string) {
			if fault := faults[s.Image.Hash]; fault != nil {
				return fault.Reason, s.Image.Path + ": " + fault.Detail
			}
			return "", ""
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *analysis) score(ctx context.Context, job *encode.Job) error {
	p := a.plan
	fitted, err := scoring.Job{
		Rows: p.Rows, Classes: len(p.Classes), Views: a.run.Info.Settings.Views, Seed: a.Seed, Log: a.Log,
		Features: func(row int) (features.Pair, error) { return job.Features(p.Samples[row]) },
	}.Fit(ctx, p.Fit)
	if err != nil {
		return err
	}
	a.timed("fit")
	scores, err := fitted.Score(ctx, p.Label)
	if err != nil {
		return err
	}
	defer a.timed("score")
	return a.conclude(ctx, fitted, scores)
}

// conclude puts the scores into the run, beside what the metadata alone can tell.
func (a *analysis) conclude(ctx context.Context, fitted *scoring.Fitted, scores []analyzers.Scores) (err error) {
	a.run.Networks = fitted.Networks()
	a.record(scores)
	_, ownIDs := a.data.Sources[0].Columns["id"]
	if a.run.Summary.Metadata, err = metadata.Baseline(ctx, a.plan, ownIDs); err != nil {
		return err
	}
	a.warn(slices.Concat(a.plan.Warnings(), metadata.Warnings(a.run.Summary.Metadata))...)
	return nil
}

func (a *analysis) warnOfJob(job *encode.Job) {
	if job.Target.Caveat != "" {
		a.warn(job.Target.Caveat)
	}
	if job.Borrowed && slices.Contains(a.run.Info.Settings.Views, analyzers.Flow) {
		a.warn("the feature store's token basis was fitted on other rows, which can blunt the flow view; for a number to publish, use an empty --features folder")
	}
}

// warnOfCaptions counts the captions that the model cannot read well.
func (a *analysis) warnOfCaptions(ctx context.Context, job *encode.Job) error {
	var truncated, foreign atomic.Int64
	err := parallel.For(ctx, len(a.run.Samples), func(i int) error {
		caption, err := job.Model.Tokenizer().Split(a.run.Samples[i].Text)
		if caption.Truncated {
			truncated.Add(1)
		}
		if caption.Foreign {
			foreign.Add(1)
		}
		return err
	})
	positions, _ := job.Model.Shape(features.Text)
	if n := truncated.Load(); n > 0 {
		a.warn(fmt.Sprintf("%d of %d captions are longer than the model's %d tokens and are truncated", n, len(a.run.Samples), positions))
	}
	if n := foreign.Load(); n > 0 {
		a.warn(fmt.Sprintf("%d of %d captions are mostly in a script that the model does not know, so it can tell little from them", n, len(a.run.Samples)))
	}
	return err
}
