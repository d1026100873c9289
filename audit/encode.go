package audit

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// EncodeOptions says what to encode. Data and Encoding.Features are needed; the fields mean what they do in Options.
type EncodeOptions struct {
	Data, Train []string
	Reading     dataset.Options
	Encoding    Encoding
	Views       []string // the masked passes are left out unless the causal view is among them; empty means all
	Seed        int64
	// Shard is this call's part, counted from 0, of Shards calls that fill one store. Shards of 0 means 1.
	Shard, Shards int
	Log           io.Writer
}

// Encoded is what Encode did.
type Encoded struct {
	Features  string       `json:"features"`
	Shard     int          `json:"shard"`
	Shards    int          `json:"shards"`
	Device    string       `json:"device"`
	Precision string       `json:"precision"`
	Images    encode.Count `json:"images"`
	Captions  encode.Count `json:"captions"`
	Textured  int          `json:"textured"` // images that the store had, and that were given their texture
	Seconds   float64      `json:"seconds"`  // from after the manifests were read
	Warnings  []string     `json:"warnings"`
}

// Encode runs only the forward passes, and keeps their features in a store for Analyze. Any number of calls may
// fill one store at once, from any machines that share its folder. None repeats what the store has.
func Encode(ctx context.Context, o EncodeOptions) (*Encoded, error) {
	o.Shards = cmp.Or(o.Shards, 1)
	switch {
	case o.Encoding.Features == "":
		return nil, fault.Usagef("no feature store was named; give one with --features")
	case o.Shard < 0 || o.Shard >= o.Shards:
		return nil, fault.Usagef("there is no shard %d of %d; --shard I/N counts I from 0 to N-1", o.Shard, o.Shards)
	}
	_, chosen, err := Labelling{Views: o.Views}.newRule(analyzers.AllViews, o.Seed)
	if err := cmp.Or(checkLimit(o.Reading), err); err != nil {
		return nil, err
	}
	choice := o.Encoding
	target, err := choice.Target()
	if err != nil {
		return nil, err
	}
	sets, err := readSets(ctx, Options{Data: o.Data, Train: o.Train, Reading: o.Reading, Seed: o.Seed, Log: o.Log}, dataset.Pairs)
	if err != nil {
		return nil, err
	}
	start := time.Now()

	job := &encode.Job{Shard: encode.Shard{Index: o.Shard, Count: o.Shards}}
	if job.Setup, err = choice.Setup(ctx, target, chosen.Needs(), o.Log); err != nil {
		return nil, err
	}
	if err := job.Open(ctx, choice.Features, sets.samples()); err != nil {
		return nil, err
	}
	defer job.Close()
	choice.Announce(job.Target, o.Log)
	warnings, err := encodeAll(ctx, job, sets)
	if err != nil {
		return nil, err
	}
	err = job.Close()
	return &Encoded{
		Features: choice.Features, Shard: o.Shard, Shards: o.Shards, Device: target.Device(), Precision: job.Target.Precision(),
		Images: job.Counts[features.Image], Captions: job.Counts[features.Text],
		Textured: job.Textured, Seconds: time.Since(start).Round(time.Millisecond).Seconds(), Warnings: append(warnings, job.Warnings(chosen.Needs())...),
	}, err
}
