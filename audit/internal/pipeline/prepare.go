// Package pipeline holds the stages of an analysis. Each takes what the ones before it have made, and returns the next:
//
//	Prepare ─► Encode ─► scoring.Group ─► scoring.Fit ─► scoring.Score ─► Assemble ─► Destination.Save
//
// Prepare does all that can fail quickly, so it is also the whole of analyze --check.
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/script"
	"github.com/modality-bias-eval/modbias/internal/table"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Request is an analysis to be done, with its options checked.
type Request struct {
	Input
	Encoder     encode.Choice
	Rule        analyzers.Rule
	Views       views.Set // those to score: the rule's, or the lender's
	Lender      *Lender   // nil unless another run's detectors are used
	Sample      int
	Predictions string
	NoEncode    bool
	Out         string
	Overwrite   bool
	Log         io.Writer
}

// Prepared is an analysis that has passed every check that needs no features. Its Job must be closed.
type Prepared struct {
	Plan        *plan.Plan
	Job         *encode.Job
	Info        run.Info
	Destination Destination
	Kept        bool // the destination keeps the run that it has, so there is nothing to do
}

// Prepare reads and plans the data, finds the model and the store, and makes sure that the run can be saved. It does
// so in order of cost. need is dataset.Pairs or, for a check, dataset.Glance.
func Prepare(ctx context.Context, r Request, need dataset.Need, watch *Stopwatch) (*Prepared, error) {
	destination, err := r.Destination()
	if err != nil {
		return nil, err
	}
	target, err := chooseTarget(r.Encoder, r.NoEncode)
	if err != nil {
		return nil, err
	}
	sets, err := Read(ctx, r.Input, need, r.Log)
	if err != nil {
		return nil, err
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

	job, err := openJob(ctx, r, target)
	if err != nil {
		return nil, err
	}
	info, err = withEncoder(info, r.Encoder, job)
	if err != nil {
		return nil, err
	}
	info.Features.Unspaced = slices.ContainsFunc(p.Samples, func(s *dataset.Sample) bool { return script.HasBreaks(s.Text) })
	kept := destination.keeps(&info)
	info = foresee(info, job, destination.previous)
	if r.Lender != nil {
		if err := r.Lender.check(&info); err != nil {
			return nil, err
		}
	}
	if !kept {
		if err := cmp.Or(destination.Allows(&info), job.CheckWritable()); err != nil {
			return nil, err
		}
	}
	watch.Lap("model")
	return &Prepared{p, job, info, destination, kept}, nil
}

func (r Request) plan(sets Sets) (*plan.Plan, error) {
	if r.Lender != nil {
		return plan.Against(sets.Data, &r.Lender.known, r.Sample, r.Seed)
	}
	return plan.New(sets.Data, sets.Train, r.Sample, r.Seed)
}

// Unchecked says what could still stop the job after a glance at its images, or that it has nothing to do.
func (p *Prepared) Unchecked() (sentences []string) {
	if p.Kept {
		return []string{p.Destination.keptNotice()}
	}
	if n := (Sets{p.Plan.Data, p.Plan.Train}).Unopened(); n > 0 {
		sentences = append(sentences, fmt.Sprintf("the images of %d of %d rows were not opened, so it could not be checked whether they are sound, "+
			"whether repeats among them leave too few groups, or whether a finished run had the same ones; modbias inspect reads every image", n, len(p.Plan.Samples)))
	}
	return sentences
}

// Destination checks the request's run folder.
func (r Request) Destination() (Destination, error) {
	inputs := []string{r.Predictions, r.Reading.Images, r.Encoder.Features}
	for _, argument := range slices.Concat(r.Data, r.Train) {
		_, path := table.ClassAndPath(argument)
		inputs = append(inputs, path)
	}
	if r.Lender != nil && atomicfile.Same(r.Out, r.Lender.Run.Dir) {
		return Destination{}, fault.Errorf(output.ErrExists, "%s is the run whose detectors are used; name another folder with -o", r.Out)
	}
	return Reserve(r.Out, r.Overwrite, inputs...)
}

// Describe begins run.json with the settings and the data, as it was before any row was left out.
func (r Request) Describe(sets Sets) run.Info {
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
	if r.Lender != nil {
		return r.Lender.describe(info)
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

// Stopwatch times stages that follow each other.
type Stopwatch struct {
	Seconds map[string]float64
	last    time.Time
}

// NewStopwatch starts the first stage.
func NewStopwatch() *Stopwatch { return &Stopwatch{map[string]float64{}, time.Now()} }

// Lap ends a stage, and starts the next.
func (s *Stopwatch) Lap(stage string) {
	s.Seconds[stage] = time.Since(s.last).Round(time.Millisecond).Seconds()
	s.last = time.Now()
}
