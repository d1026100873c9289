// Package audit is modbias as a library: each function does what the command of its name does.
//
// Errors are single sentences, meant for the user. They keep their causes, so errors.Is finds fs.ErrNotExist,
// fs.ErrPermission and the errors that this package names. When the context ends, a function returns its error,
// and calling it again with the same options takes up the work where it stopped.
package audit

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/pipeline"
	"github.com/modality-bias-eval/modbias/audit/internal/rules"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/internal/views"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Options says what to analyse, and how. Only Data and Out are needed.
type Options struct {
	Data []string // manifests, read as one data set
	Out  string   // the run folder

	Reading   dataset.Options
	Encoding  Encoding
	Labelling Labelling

	Train       []string // manifests to fit the detectors on, in place of Data
	Sample      int      // label only this many random rows
	Predictions string   // a table of the user's own detector's probabilities, in place of the model
	Detectors   string   // a finished run whose detectors and rule label the data, as Screen describes
	Seed        int64
	Overwrite   bool // replace a finished run that has other settings or data
	NoEncode    bool // fail if the feature store lacks anything, in place of encoding it

	// Log receives progress and notices. It may be nil.
	Log io.Writer
}

// Encoding says how features are made. The zero value is the default model on the best device at hand.
type Encoding struct {
	Model     string // a hub name or a folder
	Device    string // auto, cpu, cuda, cuda:N, or several GPUs with commas
	Precision string // auto, fp32, fp16 or int8
	Batch     int    // inputs for each forward pass
	Offline   bool   // download nothing
	Features  string // the feature store; by default "features" in the run folder
	Masking   string // full, or head to hide an image's patches only from the pooling head
}

// Labelling says how scores become labels. What it leaves unset is the default or, for Relabel, as the run has it.
// The fields are those of analyzers.Rule.
type Labelling struct {
	Rule        string
	Views       []string
	Vote        string
	Epsilon     *float64
	Thresholds  map[string]float64
	Weights     map[string]float64
	Aggregation string
}

// request checks the options.
func (o Options) request(ctx context.Context) (r pipeline.Request, err error) {
	r = pipeline.Request{
		Input:   pipeline.Input{Data: o.Data, Train: o.Train, Reading: o.Reading, Seed: o.Seed},
		Encoder: encode.Choice(o.Encoding), Sample: o.Sample, Predictions: o.Predictions, NoEncode: o.NoEncode,
		Out: o.Out, Overwrite: o.Overwrite, Log: o.Log,
	}
	switch {
	case o.Out == "":
		return r, usage.Errorf("no run folder was named; give one with -o")
	case o.Sample < 0, o.Reading.Limit < 0:
		return r, usage.Errorf("--sample and --limit take a number of rows above 0")
	case o.Predictions != "" && (len(o.Train) > 0 || o.Reading.Limit > 0):
		return r, usage.Errorf("nothing is fitted with --predictions, so leave --train out, and use --sample in place of --limit")
	case o.Detectors != "" && (len(o.Train) > 0 || o.Predictions != ""):
		return r, usage.Errorf("--detectors takes the detectors from a finished run, so leave --train and --predictions out")
	}
	if err := r.Encoder.CheckBatch(); err != nil {
		return r, err
	}
	if o.Detectors != "" {
		return o.borrowing(ctx, r)
	}
	possible := views.Table
	if o.Predictions != "" {
		possible = views.Set{&views.Benefit}
	}
	r.Rule, r.Views, err = rules.Choice(o.Labelling).New(possible, o.Seed)
	return r, err
}

// borrowing completes a request with another run's detectors, and lays the options over that run's model and rule.
func (o Options) borrowing(ctx context.Context, r pipeline.Request) (_ pipeline.Request, err error) {
	if r.Lender, err = pipeline.OpenLender(o.Detectors); err != nil {
		return r, err
	}
	if r, err = r.Lender.Complete(ctx, r); err != nil {
		return r, err
	}
	if r.Views, err = views.Select(r.Lender.Detectors.Views); err != nil {
		return r, err
	}
	r.Rule, err = rules.Choice(o.Labelling).Over(r.Lender.Run.Info.Settings.Rule, r.Views.Names())
	return r, err
}

func checkLimit(reading dataset.Options) error {
	if reading.Limit < 0 {
		return usage.Errorf("--limit takes a number of rows above 0")
	}
	return nil
}
