package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/script"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// analysis is Options that have been checked, with what follows from them.
type analysis struct {
	Options
	Rule  analyzers.Rule
	Views analyzers.ViewSet // those to score: the rule's, or those of the saved detectors
	Saved *savedDetectors   // nil unless another run's detectors are used
}

// firstPartOnly says that the detectors are saved ones which know only a sample's first picture and first tokens.
func (r analysis) firstPartOnly() bool {
	return r.Saved != nil && r.Saved.Run.Info.Method < run.WholeSamples
}

// preparedAnalysis is an analysis that has passed every check that needs no features. Its Job must be closed.
type preparedAnalysis struct {
	Plan        *plan.Plan
	Job         *encode.Job
	Info        run.Info
	Destination runFolder
	Earlier     bool // the destination holds this analysis by an earlier method, which stays
}

// prepare reads and plans the data, finds the model and the store, and makes sure that the run can be saved. It does
// so in order of cost. need is dataset.Pairs or, for a check, dataset.Glance.
func prepare(ctx context.Context, r analysis, need dataset.Need, watch *stopwatch) (*preparedAnalysis, error) {
	destination, err := r.Destination()
	if err != nil {
		return nil, err
	}
	target, err := chooseTarget(r.Encoding, r.NoEncode)
	if err != nil {
		return nil, err
	}
	sets, err := readSets(ctx, r.Options, need)
	if err != nil {
		return nil, err
	}
	if r.firstPartOnly() {
		sets.keepFirstImages()
	}
	info := r.Describe(sets)
	if sets.Unopened() > 0 {
		info.InputHash = "" // it covers the images
	}
	p, err := r.plan(sets)
	if err != nil {
		return nil, err
	}
	watch.Lap("read")

	job, err := openJob(ctx, r, target, p.Needed())
	if err != nil {
		return nil, err
	}
	info, err = withEncoder(info, r.Encoding, job)
	if err != nil {
		return nil, err
	}
	info.Features.Unspaced = slices.ContainsFunc(p.Samples, func(s *dataset.Sample) bool { return script.HasBreaks(s.Text) })
	earlier := destination.holdsEarlierMethod(&info, r.Encoding)
	info = withExpectedFeatures(info, job, destination.previous)
	if r.Saved != nil {
		if err := r.Saved.check(&info); err != nil {
			return nil, err
		}
	}
	if !earlier {
		if err := cmp.Or(destination.Allows(&info), job.CheckWritable()); err != nil {
			return nil, err
		}
	}
	watch.Lap("model")
	return &preparedAnalysis{p, job, info, destination, earlier}, nil
}

func (r analysis) plan(sets dataSets) (*plan.Plan, error) {
	if r.Saved != nil {
		return plan.Against(sets.Data, &r.Saved.known, r.Sample, r.Seed)
	}
	return plan.New(sets.Data, sets.Train, r.Sample, r.Seed)
}

// Unchecked says what could still stop the job after a glance at its images, or that it has nothing to do.
func (p *preparedAnalysis) Unchecked() (sentences []string) {
	if p.Earlier {
		return []string{p.Destination.earlierNotice()}
	}
	if n := (dataSets{p.Plan.Data, p.Plan.Train}).Unopened(); n > 0 {
		sentences = append(sentences, fmt.Sprintf("the images of %d of %d rows were not opened, so it could not be checked whether they are sound, "+
			"whether repeats among them leave too few groups, or whether a finished run had the same ones; modbias inspect reads every image", n, len(p.Plan.Samples)))
	}
	return sentences
}

// Destination checks the request's run folder.
func (r analysis) Destination() (runFolder, error) {
	inputs := []string{r.Predictions, r.Reading.Images, r.Encoding.Features}
	for _, argument := range slices.Concat(r.Data, r.Train) {
		_, path := table.ClassAndPath(argument)
		inputs = append(inputs, path)
	}
	if r.Saved != nil && disk.Same(r.Out, r.Saved.Run.Dir) {
		return runFolder{}, fault.Errorf(output.ErrExists, "%s is the run whose detectors are used; name another folder with -o", r.Out)
	}
	return reserveFolder(r.Out, r.Overwrite, inputs...)
}

// Describe begins run.json with the settings and the data, as it was before any row was left out.
func (r analysis) Describe(sets dataSets) run.Info {
	info := run.Info{
		Method:    run.Method,
		Settings:  run.Settings{Rule: r.Rule, Seed: r.Seed, Reading: r.Reading, Sample: r.Sample},
		InputHash: sets.hash(),
		Sources:   anchored(sets.Data.Sources),
	}
	info.Settings.Reading.Images = disk.Absolute(r.Reading.Images)
	if sets.Train != nil {
		info.Train = anchored(sets.Train.Sources)
	}
	if r.Saved != nil {
		return r.Saved.describe(info)
	}
	return info
}

func anchored(sources []dataset.Source) []dataset.Source {
	sources = slices.Clone(sources)
	for i, s := range sources {
		sources[i].Path = disk.Absolute(s.Path)
		sources[i].Images = disk.Absolute(s.Images)
	}
	return sources
}

// stopwatch times stages that follow each other.
type stopwatch struct {
	Seconds map[string]float64
	last    time.Time
}

// newStopwatch starts the first stage.
func newStopwatch() *stopwatch { return &stopwatch{map[string]float64{}, time.Now()} }

// Lap ends a stage, and starts the next.
func (s *stopwatch) Lap(stage string) {
	s.Seconds[stage] = time.Since(s.last).Round(time.Millisecond).Seconds()
	s.last = time.Now()
}

// Preflight runs the checks with which Analyze begins, for a job that will wait in a queue. It writes no run. To stay
// quick it opens only some hundreds of images, and it returns sentences that say what it therefore could not check.
func Preflight(ctx context.Context, o Options) (unchecked []string, err error) {
	request, err := o.request(ctx)
	if err != nil {
		return nil, err
	}
	if o.Predictions != "" {
		_, _, err := preparePredictions(ctx, request)
		return nil, err
	}
	prepared, err := prepare(ctx, request, dataset.Glance, newStopwatch())
	if err != nil {
		return nil, err
	}
	return prepared.Unchecked(), prepared.Job.Close()
}
