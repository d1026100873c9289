// Package audit is modbias as a library: each function does what the command of its name does.
//
// Errors are single sentences, meant for the user. They keep their causes, so errors.Is finds fs.ErrNotExist,
// fs.ErrPermission and the errors that this package names. When the context ends, a function returns its error,
// and calling it again with the same options takes up the work where it stopped.
package audit

import (
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/encode"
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
type Encoding = encode.Options

// request checks the options.
func (o Options) request(ctx context.Context) (r analysis, err error) {
	r.Options = o
	switch {
	case o.Out == "":
		return r, fault.Usagef("no run folder was named; give one with -o")
	case o.Sample < 0, o.Reading.Limit < 0:
		return r, fault.Usagef("--sample and --limit take a number of rows above 0")
	case o.Predictions != "" && (len(o.Train) > 0 || o.Reading.Limit > 0):
		return r, fault.Usagef("nothing is fitted with --predictions, so leave --train out, and use --sample in place of --limit")
	case o.Detectors != "" && (len(o.Train) > 0 || o.Predictions != ""):
		return r, fault.Usagef("--detectors takes the detectors from a finished run, so leave --train and --predictions out")
	}
	if err := r.Encoding.CheckBatch(); err != nil {
		return r, err
	}
	if o.Detectors != "" {
		return o.withSavedDetectors(ctx, r)
	}
	possible := analyzers.AllViews
	if o.Predictions != "" {
		possible = analyzers.ViewSet{&analyzers.BenefitView}
	}
	r.Rule, r.Views, err = o.Labelling.newRule(possible, o.Seed)
	return r, err
}

// withSavedDetectors completes a request with another run's detectors, and lays the options over that run's model and rule.
func (o Options) withSavedDetectors(ctx context.Context, r analysis) (_ analysis, err error) {
	if r.Saved, err = openSavedDetectors(o.Detectors); err != nil {
		return r, err
	}
	if r, err = r.Saved.Complete(ctx, r); err != nil {
		return r, err
	}
	if r.Views, err = analyzers.SelectViews(r.Saved.Detectors.Views); err != nil {
		return r, err
	}
	r.Rule, err = o.Labelling.over(r.Saved.Run.Info.Settings.Rule, r.Views.Names())
	return r, err
}

func checkLimit(reading dataset.Options) error {
	if reading.Limit < 0 {
		return fault.Usagef("--limit takes a number of rows above 0")
	}
	return nil
}

// The causes that a program may act on. Test for them with errors.Is.
var (
	// ErrExists says that a finished run or another file is in the way of an output, and has been left as it is.
	ErrExists = output.ErrExists
	// ErrNoUsableRows says that every row of the data, or of the training data, was skipped.
	ErrNoUsableRows = dataset.ErrUnusable
	// ErrTooFewGroups says that there are too few unrelated rows, or too few classes, to fit detectors on.
	ErrTooFewGroups = plan.ErrTooFewGroups
	// ErrNotEncoded says that the feature store lacks something, and Options.NoEncode forbids encoding it.
	ErrNotEncoded = encode.ErrLacking
)
