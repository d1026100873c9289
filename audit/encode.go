package audit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/internal/usage"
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
	Features  string   `json:"features"`
	Shard     int      `json:"shard"`
	Shards    int      `json:"shards"`
	Device    string   `json:"device"`
	Precision string   `json:"precision"`
	Images    Inputs   `json:"images"`
	Captions  Inputs   `json:"captions"`
	Seconds   float64  `json:"seconds"` // from after the manifests were read
	Warnings  []string `json:"warnings"`
}

// Inputs counts distinct images or captions.
type Inputs struct {
	All   int `json:"all"`
	Shard int `json:"shard"`
	// Encoded leaves out what the store had. In a new store it may include other shards' inputs of the token basis.
	Encoded int `json:"encoded"`
}

// Encode runs only the forward passes, and keeps their features in a store for Analyze. Any number of calls may
// fill one store at once, from any machines that share its folder. None repeats what the store has.
func Encode(ctx context.Context, o EncodeOptions) (*Encoded, error) {
	o.Shards = cmp.Or(o.Shards, 1)
	switch {
	case o.Encoding.Features == "":
		return nil, usage.Errorf("no feature store was named; give one with --features")
	case o.Shard < 0 || o.Shard >= o.Shards:
		return nil, usage.Errorf("there is no shard %d of %d; --shard I/N counts I from 0 to N-1", o.Shard, o.Shards)
	}
	a, err := begin(Options{Data: o.Data, Train: o.Train, Reading: o.Reading, Seed: o.Seed, Log: o.Log}, o.Views)
	if err != nil {
		return nil, err
	}
	target, err := o.Encoding.target()
	if err != nil {
		return nil, err
	}
	if err := a.read(ctx, dataset.Pairs); err != nil {
		return nil, err
	}
	start := time.Now()
	drawn, all := a.everySample()

	o.Encoding.announce(target, o.Log)
	job := &encode.Job{Shard: encode.Shard{Index: o.Shard, Count: o.Shards}}
	if job.Setup, err = o.Encoding.setup(ctx, target, a.run.Info.Settings.Views, o.Log); err != nil {
		return nil, err
	}
	if job.Store, err = openStore(o.Encoding.Features, job.Setup); err != nil {
		return nil, err
	}
	defer job.Close()
	faults, err := job.Fill(ctx, drawn, all)
	if err != nil {
		return nil, err
	}
	if o.Reading.Strict {
		if err := a.drop(faults); err != nil {
			return nil, err
		}
	}
	counts := func(m features.Modality) Inputs {
		return Inputs{job.Counts[m].All, job.Counts[m].Own, job.Counts[m].Encoded}
	}
	e := &Encoded{
		Features: o.Encoding.Features, Shard: o.Shard, Shards: o.Shards, Device: target.Device(), Precision: target.Precision(),
		Images: counts(features.Image), Captions: counts(features.Text),
	}
	a.warn(a.data.Warnings()...)
	if len(faults) > 0 {
		a.warn(fmt.Sprintf("%d images cannot be decoded; analyze skips and lists their rows", len(faults)))
	}
	a.warnOfJob(job)
	e.Warnings = append([]string{}, a.run.Summary.Warnings...)
	err = job.Close()
	e.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	return e, err
}

// begin prepares an analysis that writes no run of the user's.
func begin(o Options, views []string) (*analysis, error) {
	all := analyzers.Views()
	rule, err := Labelling{Views: views}.over(defaultRule("", all, o.Seed), all)
	if o.Reading.Limit < 0 {
		err = usage.Errorf("--limit takes a number of rows above 0")
	}
	return newAnalysis(o, rule), err
}

// everySample lists all samples, and those from which Analyze would draw the bases. A class that is too small to
// analyse alone is still encoded, since other data may join it.
func (a *analysis) everySample() (drawn, all []*dataset.Sample) {
	var copies [2]*dataset.Set
	for i, set := range a.sets() {
		for s := range set.Samples {
			all = append(all, &set.Samples[s])
		}
		copies[i] = new(*set)
		copies[i].Samples, copies[i].Skipped = slices.Clone(set.Samples), nil
	}
	if p, err := plan.New(copies[0], copies[1], 0, a.Seed); err == nil {
		return p.Samples, all
	}
	return all, all
}
