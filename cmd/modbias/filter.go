package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/filter"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
)

func (a *app) filter() *cobra.Command {
	var o filter.Options
	c := &cobra.Command{
		Use:   "filter RUN {--match | --weights | --keep LIST} -o FILE",
		Short: "Write a harder split: matched rows, weighted rows, or those with certain labels",
		Long: `Write the input's own rows, in its own format, with image paths that still resolve.

  --match     keeps as many rows as it can, with classes of one size that are alike in their image-only
              and text-only scores
  --weights   keeps every row, and adds weights under which the classes are alike
  --keep      keeps the rows that have certain labels or kinds; this can reverse a shortcut

A row is needs-both if it is MB, each unimodal detector gives its class p under 0.7, and the joint one 0.7
or more. A unimodal detector's likelier class is often still right there.

Detectors are then fitted on what was kept, to show how far one modality still goes. Those on words, on
metadata and on --check-model share nothing with the selection.`,
		Example: "  modbias filter runs/fakeddit --match -o matched.tsv --control random.tsv\n  modbias filter runs/fakeddit --weights -o weighted.tsv",
		Args:    takes("a run folder", 1),
		RunE: withRun(func(c *cobra.Command, r *run.Run, _ []string) error {
			o.Log = a.log()
			result, err := filter.Write(c.Context(), r, o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) { render.Filtered(w, result, r.Info.Settings.Predictions == "") })
		}),
	}
	f := c.Flags()
	f.BoolVar(&o.Match, "match", false, "keep rows whose classes are alike to both unimodal detectors")
	f.BoolVar(&o.Weights, "weights", false, "keep all rows, with a column of weights that make the classes alike")
	f.StringVar(&o.WeightColumn, "weight-column", "", "`name` of that column (default weight)")
	f.StringSliceVar(&o.Keep, "keep", nil, "`list` of UI, MB, UT, either, needs-both, unsolved and repeat")
	f.StringSliceVar(&o.DropShortcuts, "drop-shortcut", nil, "leave out the rows that carry the named shortcut with this `ID` (repeatable); --keep then defaults to all")
	f.BoolVar(&o.DropFlagged, "drop-flagged", false, "leave out the rows that have a flag, such as placeholders, near copies and cut captions")
	outputFlag(c, &o.Out, "manifest `file` to write")
	f.StringVar(&o.Control, "control", "", "also write this `file`, of random rows with the same size and class mix")
	f.BoolVar(&o.Balance, "balance", false, "keep equally many rows of each class")
	f.BoolVar(&o.WholeGroups, "whole-groups", false, "keep a group only if all its rows qualify, and never part of one")
	f.StringVar(&o.CheckModel.Name, "check-model", "", "also check the split with the encoder of this hub `name` or folder")
	f.StringVar(&o.CheckModel.Features, "check-features", "", "feature store `folder` for that encoder to fill and reuse (default: none is kept)")
	f.StringVar(&o.CheckModel.Device, "device", "", "where that encoder runs, as for analyze")
	f.StringVar(&o.CheckModel.Precision, "precision", "", "its precision, as for analyze")
	f.BoolVar(&o.CheckModel.Offline, "offline", false, "download nothing for it")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace files that exist, but never the run's own, its inputs or an image")
	movedFlags(f, &o.Data, &o.Images)
	storeFlag(f, &o.Store)
	seedFlag(f, &o.Seed)
	return c
}
