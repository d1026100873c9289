package audit

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/meter"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// ProfileOptions says what to profile. Only Data is needed; the fields mean what they do in Options.
type ProfileOptions struct {
	Data     []string
	Reading  dataset.Options
	Encoding Encoding // its Features is not used
	Views    []string
	Seed     int64
	// Sample is how many images, and captions, go through the model. By default it is four batches for each core or GPU.
	Sample int
	// Traces, unless empty, is a folder for Go's pprof files and ONNX Runtime's traces. Tracing slows the passes.
	Traces string
	Log    io.Writer
}

const (
	defaultSampleLimit = 1024
	// profiledRows is how many rows are fitted, scored and written. They take the sample's features in turn, since
	// these stages cost the same whatever the values.
	profiledRows = 1000
)

type profiler struct {
	*analysis
	setup encode.Setup
	costs Costs
	dir   string
	items [2][]features.Item
	alternatives
}

// Profile measures each stage of Analyze on a sample, one stage at a time, and projects the cost of the whole data
// set, and of each view. It keeps nothing.
func Profile(ctx context.Context, o ProfileOptions) (_ *Costs, err error) {
	a, err := begin(Options{Data: o.Data, Reading: o.Reading, Encoding: o.Encoding, Seed: o.Seed, Log: o.Log}, o.Views)
	if err != nil {
		return nil, err
	}
	if o.Sample < 0 {
		return nil, usage.Errorf("--sample takes a number above 0")
	}
	target, err := o.Encoding.target()
	if err != nil {
		return nil, err
	}
	p := &profiler{analysis: a, alternatives: alternatives{map[bool]Cost{}, map[string][]Stage{}}}
	if p.dir, err = os.MkdirTemp("", "modbias-profile-"); err != nil {
		return nil, atomicfile.Explain(os.TempDir(), err)
	}
	defer os.RemoveAll(p.dir)
	if o.Traces != "" {
		stop, failure := meter.Trace(o.Traces)
		if failure != nil {
			return nil, failure
		}
		defer func() { err = cmp.Or(err, stop()) }()
	}

	read, err := costOf(func() error { return a.read(ctx, dataset.Pairs) })
	if err != nil {
		return nil, err
	}
	rows, views := len(a.data.Samples), a.run.Info.Settings.Views
	p.costs = Costs{
		Model: o.Encoding.model(), Device: target.Device(), Precision: target.Precision(), Cores: runtime.GOMAXPROCS(0), Rows: rows,
		Stages: []Stage{newStage("read", a.data.Rows(), a.data.Rows(), read)}, Warnings: append([]string{}, a.data.Warnings()...),
	}
	o.Encoding.announce(target, o.Log)
	if p.setup, err = o.Encoding.setup(ctx, target, views, o.Log); err != nil {
		return nil, err
	}
	if o.Traces != "" {
		p.setup.Trace = filepath.Join(o.Traces, "onnxruntime")
	}
	sample := cmp.Or(o.Sample, min(defaultSampleLimit, 4*p.setup.Batch*len(target.Lanes())))
	if err := profileTower(ctx, p, features.Image, sample, p.setup.Pixels, (*models.Encoder).Images); err != nil {
		return nil, err
	}
	if err := profileTower(ctx, p, features.Text, sample, p.setup.Caption, (*models.Encoder).Texts); err != nil {
		return nil, err
	}
	if err := p.analyse(ctx, views); err != nil {
		return nil, err
	}
	p.costs.project(views, p.alternatives)
	return &p.costs, nil
}

func costOf(work func() error) (Cost, error) {
	r, err := meter.Measure(work)
	return Cost{Seconds: r.Wall.Seconds(), CPUSeconds: r.CPU.Seconds(), PeakBytes: r.Peak}, err
}

// stage measures some of a stage's items. What several calls measure under one name adds up.
func (p *profiler) stage(name string, items, all int, work func() error) error {
	c, err := costOf(work)
	p.add(newStage(name, items, all, c))
	return err
}

func (p *profiler) add(s Stage) {
	at := slices.IndexFunc(p.costs.Stages, func(old Stage) bool { return old.Name == s.Name })
	if at < 0 {
		p.costs.Stages = append(p.costs.Stages, s)
		return
	}
	old := &p.costs.Stages[at]
	*old = Stage{s.Name, old.Items + s.Items, old.plus(1, s.Cost), old.AllItems + s.AllItems, old.Projected.plus(1, s.Projected)}
}

// analyse measures the fit and the scoring for each set of views that a projection needs, and then the writing.
func (p *profiler) analyse(ctx context.Context, views []string) (err error) {
	all, few := p.data.Samples, *p.data
	few.Samples = nil
	for _, i := range seeded.Subset(p.Seed, "profile", len(all), profiledRows, func(i int) string { return all[i].ID }) {
		few.Samples = append(few.Samples, all[i])
	}
	p.data = &few
	if p.plan, err = plan.New(p.data, nil, 0, p.Seed); err != nil {
		p.costs.Warnings = append(p.costs.Warnings, "there are too few unrelated rows in a class to fit detectors, so fitting, scoring and writing are left out")
		return nil //nolint:nilerr // the passes are still worth reporting
	}
	progress.Note(p.Log, "Fitting and scoring %d rows with each set of views", len(p.plan.Rows))
	var (
		fitted *scoring.Fitted
		scores []analyzers.Scores
	)
	var sets [][]string
	for _, view := range views {
		sets = append(sets, []string{view}, without(views, view))
	}
	sets = append(slices.DeleteFunc(sets, func(set []string) bool { return beyondBenefit(set) == beyondBenefit(views) }), views)
	for _, set := range sets {
		if p.fits[beyondBenefit(set)] != nil {
			continue
		}
		job := scoring.Job{Rows: p.plan.Rows, Classes: len(p.plan.Classes), Views: set, Seed: p.Seed, Features: p.borrow}
		fit, err := costOf(func() (err error) { fitted, err = job.Fit(ctx, p.plan.Fit); return err })
		if err != nil {
			return err
		}
		score, err := costOf(func() (err error) { scores, err = fitted.Score(ctx, p.plan.Label); return err })
		if err != nil {
			return err
		}
		p.fits[beyondBenefit(set)] = []Stage{
			newStage("fit", len(p.plan.Fit), min(len(all), plan.MaxFit), fit), newStage("score", len(scores), len(all), score),
		}
	}
	p.costs.Stages = append(p.costs.Stages, p.fits[beyondBenefit(views)]...)

	p.run.Dir = filepath.Join(p.dir, "run")
	err = p.stage("write", len(scores), len(all), func() error {
		if err := p.conclude(ctx, fitted, scores); err != nil {
			return err
		}
		_, err := finish(ctx, p.run)
		return err
	})
	report := disk.Size(filepath.Join(p.run.Dir, "report.html")) // it does not grow with the rows
	p.costs.RunBytes = report + (disk.Size(p.run.Dir)-report)*int64(len(all))/int64(len(scores))
	return err
}

func (p *profiler) borrow(row int) (features.Pair, error) {
	images, texts := p.items[features.Image], p.items[features.Text]
	return features.Pair{images[row%len(images)], texts[row%len(texts)]}, nil
}
