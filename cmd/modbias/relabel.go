package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
)

func (a *app) relabel() *cobra.Command {
	var (
		o    audit.RelabelOptions
		seed int64
	)
	c := &cobra.Command{
		Use:   "relabel RUN -o RUN2",
		Short: "Label again from stored scores, by another rule or one fitted to gold",
		Long: `Make a new run from the stored scores of another, without the model.
What no flag changes stays as RUN has it; another --rule starts from that rule's defaults.`,
		Example: "  modbias relabel runs/fakeddit -o runs/paper --rule paper\n  modbias relabel runs/fakeddit -o runs/learned --learn gold-*.csv",
		Args: func(c *cobra.Command, args []string) error {
			if len(o.Calibrate)+len(o.Learn) > 0 {
				return takes("a run folder", 0)(c, args)
			}
			return takes("a run folder", 1)(c, args)
		},
		RunE: func(c *cobra.Command, args []string) error {
			o.Run = args[0]
			if len(o.Learn) > 0 {
				o.Learn = append(o.Learn, args[1:]...)
			} else {
				o.Calibrate = append(o.Calibrate, args[1:]...)
			}
			if c.Flags().Changed("seed") {
				o.Seed = &seed
			}
			r, err := audit.Relabel(c.Context(), o)
			if err != nil {
				return err
			}
			result := struct {
				run.Summary
				Rule        analyzers.Rule `json:"settings"`
				Calibration *run.Tuning    `json:"calibration,omitempty"`
				Learned     *run.Learned   `json:"learned,omitempty"`
			}{r.Summary, r.Info.Settings.Rule, r.Info.Tuning, r.Info.Learned}
			warnings := r.Summary.Warnings
			if tuning := r.Info.Tuning; tuning != nil {
				warnings = slices.Concat(warnings, tuning.Warnings)
			}
			if learned := r.Info.Learned; learned != nil {
				warnings = slices.Concat(warnings, learned.Warnings)
			}
			return a.print(result, warnings, func(w io.Writer) { render.Run(w, r, a.details) })
		},
	}
	f := c.Flags()
	outputFlag(c, &o.Out, "run `folder` to write")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace a finished run that has other settings or data")
	labellingFlags(f, &o.Labelling)
	f.StringArrayVar(&o.Calibrate, "calibrate", nil, "pick thresholds and weights on this gold `file`; more may follow")
	f.StringVar(&o.CalibrateFor, "calibrate-for", "", "`aim` of --calibrate: accuracy (the default) or macro-f1")
	f.StringArrayVar(&o.Learn, "learn", nil, "learn a rule, with each label's probability, from this gold `file`; more may follow")
	f.StringVar(&o.RuleFrom, "rule-from", "", "apply the rule of this `run`, learned or not")
	f.StringArrayVar(&o.By, "by", nil, "also break the results down by this `column` (repeatable)")
	f.Int64Var(&seed, "seed", 0, "seed of the random vote and the cross-validation (default the run's)")
	movedFlags(f, &o.Data, &o.Images)
	storeFlag(f, &o.Store)
	a.detailsFlag(f)
	return c
}
