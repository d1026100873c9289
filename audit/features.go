package audit

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// encodedPlan is a plan whose rows all have their features in the store.
type encodedPlan struct {
	Plan     *plan.Plan
	Data     scoring.Data
	Info     run.Info
	Warnings []string
}

// encodePlan fills the store with what the plan needs.
func encodePlan(ctx context.Context, prepared *preparedAnalysis, needs features.Needs) (*encodedPlan, error) {
	job := prepared.Job
	p, err := fill(ctx, job, prepared.Plan)
	if err != nil {
		return nil, err
	}
	info, err := withBases(prepared.Info, job.Store)
	if err != nil {
		return nil, err
	}
	info.Features.Untextured = job.Untextured > 0
	if err := prepared.Destination.Allows(&info); err != nil {
		return nil, err
	}
	positions := [2]int{job.Bases[features.Image].Positions, job.Bases[features.Text].Positions}
	data := p.With(positions, func(row int) (features.Pair, error) { return job.Features(p.Samples[row]) })
	return &encodedPlan{p, data, info, job.Warnings(needs)}, nil
}

// fill returns the plan that holds in the end. Damage inside an image shows only when it is decoded, and its rows
// then leave the plan, which may bring other rows into the fit.
func fill(ctx context.Context, job *encode.Job, p *plan.Plan) (*plan.Plan, error) {
	for {
		faults, err := job.Fill(ctx, p.Samples, p.Needed())
		if err != nil || len(faults) == 0 {
			return p, err
		}
		if err := (dataSets{p.Data, p.Train}).drop(faults); err != nil {
			return nil, err
		}
		if p, err = p.Again(); err != nil {
			return nil, err
		}
	}
}

// encodeAll fills the store with a job's shard of all samples, for analyses to come. A class that is too small to
// analyse alone is encoded too, since other data may join it.
func encodeAll(ctx context.Context, job *encode.Job, sets dataSets) (warnings []string, err error) {
	if err := job.CheckWritable(); err != nil {
		return nil, err
	}
	all := sets.samples()
	faults, err := job.Fill(ctx, all, all)
	if err != nil {
		return nil, err
	}
	warnings = append([]string{}, sets.Data.Warnings()...)
	if len(faults) > 0 {
		warnings = append(warnings, fmt.Sprintf("%d images cannot be decoded; analyze skips and lists their rows", len(faults)))
	}
	return warnings, sets.drop(faults)
}

// samples lists the rows of all sets.
func (sets dataSets) samples() (all []*dataset.Sample) {
	for _, set := range sets.All() {
		for i := range set.Samples {
			all = append(all, &set.Samples[i])
		}
	}
	return all
}
