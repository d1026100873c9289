package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
)

func (a *app) analyze() *cobra.Command {
	var (
		o     audit.Options
		check bool
	)
	c := &cobra.Command{
		Use:   "analyze DATA... -o RUN",
		Short: "Label each sample UI, MB or UT",
		Long: `Encode a data set, fit detectors, score the three views, label each sample and sum up.

DATA is a manifest with image, text and label columns, or a benchmark's own file.
If the run is interrupted, the same command resumes it.`,
		Example: "  modbias analyze multimodal_validate.tsv -o runs/fakeddit\n  modbias analyze candidates.csv --detectors runs/fakeddit -o runs/candidates",
		Args:    takes("a manifest", 0),
		RunE: func(c *cobra.Command, args []string) error {
			o.Data, o.Log = args, a.log()
			if o.Detectors != "" && !c.Flags().Changed("model") {
				o.Encoding.Model = "" // that run's, and not the default
			}
			if check {
				return a.check(c.Context(), o)
			}
			r, err := audit.Analyze(c.Context(), o)
			if err != nil {
				return err
			}
			return a.print(r.Summary, r.Summary.Warnings, func(w io.Writer) { render.Run(w, r, a.details) })
		},
	}
	f := c.Flags()
	outputFlag(c, &o.Out, "run `folder` to write")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace a finished run that has other settings or data")
	f.BoolVar(&check, "check", false, "only run the checks that the job begins with, as before queueing it")
	readingFlags(f, &o.Reading)
	f.StringArrayVar(&o.Reading.By, "by", nil, "break the results down by this `column` (repeatable)")
	f.IntVar(&o.Sample, "sample", 0, "label only `N` random rows; detectors still learn from the rest")
	f.StringArrayVar(&o.Train, "train", nil, "fit the detectors on this `manifest` (repeatable)")
	f.StringVar(&o.Predictions, "predictions", "", "`table` of your own detector's probabilities, in place of the model")
	f.StringVar(&o.Detectors, "detectors", "", "label with the detectors, model and rule of this finished `run`, and fit nothing")
	encodingFlags(f, &o.Encoding)
	featuresFlag(f, &o.Encoding.Features)
	f.BoolVar(&o.NoEncode, "no-encode", false, "name what the feature store lacks and fail, in place of encoding it")
	labellingFlags(f, &o.Labelling)
	seedFlag(f, &o.Seed)
	a.detailsFlag(f)
	return c
}

func (a *app) check(ctx context.Context, o audit.Options) error {
	unchecked, err := audit.Preflight(ctx, o)
	if err != nil {
		return err
	}
	result := map[string]bool{"ok": true}
	return a.print(result, unchecked, func(w io.Writer) { fmt.Fprintln(w, "The flags, data and model can be used.") })
}
