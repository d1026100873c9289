package pipeline

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Encoded is a plan whose rows all have their features in the store.
type Encoded struct {
	Plan     *plan.Plan
	Data     scoring.Data
	Info     run.Info
	Warnings []string
}

// Encode fills the store with what the plan needs.
func Encode(ctx context.Context, prepared *Prepared, needs views.Needs) (*Encoded, error) {
	job := prepared.Job
	p, err := fill(ctx, job, prepared.Plan)
	if err != nil {
		return nil, err
	}
	// A new store's bases are known only now, and a finished run may have had others.
	info, err := withBases(prepared.Info, job.Store)
	if err != nil {
		return nil, err
	}
	if err := prepared.Destination.Allows(&info); err != nil {
		return nil, err
	}
	unread, err := warnOfCaptions(ctx, job.Model, p)
	if err != nil {
		return nil, err
	}
	data := p.With(func(row int) (features.Pair, error) { return job.Features(p.Samples[row]) })
	return &Encoded{p, data, info, append(job.Warnings(needs), unread...)}, nil
}

// fill returns the plan that holds in the end. Damage inside an image shows only when it is decoded, and its rows
// then leave the plan, which may bring other rows into the fit.
func fill(ctx context.Context, job *encode.Job, p *plan.Plan) (*plan.Plan, error) {
	for {
		faults, err := job.Fill(ctx, p.Samples, p.Needed())
		if err != nil || len(faults) == 0 {
			return p, err
		}
		if err := (Sets{p.Data, p.Train}).drop(faults); err != nil {
			return nil, err
		}
		if p, err = p.Again(); err != nil {
			return nil, err
		}
	}
}

// warnOfCaptions counts the captions that the model cannot read well.
func warnOfCaptions(ctx context.Context, model *models.Model, p *plan.Plan) (warnings []string, err error) {
	var truncated, foreign atomic.Int64
	all := len(p.Label)
	err = parallel.For(ctx, all, func(i int) error {
		caption, err := model.Tokenizer().Split(p.Samples[p.Label[i]].Text)
		if caption.Truncated {
			truncated.Add(1)
		}
		if caption.Foreign {
			foreign.Add(1)
		}
		return err
	})
	positions, _ := model.Shape(features.Text)
	if n := truncated.Load(); n > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d captions are longer than the model's %d tokens and are truncated", n, all, positions))
	}
	if n := foreign.Load(); n > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d captions are mostly in a script that the model does not know, so it can tell little from them", n, all))
	}
	return warnings, err
}

// EncodeAll fills the store with a job's shard of all samples, for analyses to come. A class that is too small to
// analyse alone is encoded too, since other data may join it.
func EncodeAll(ctx context.Context, job *encode.Job, sets Sets) (warnings []string, err error) {
	if err := job.CheckWritable(); err != nil {
		return nil, err
	}
	var all []*dataset.Sample
	for _, set := range sets.All() {
		for i := range set.Samples {
			all = append(all, &set.Samples[i])
		}
	}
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
