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
		Use:   "filter RUN --keep LIST -o FILE",
		Short: "Write the rows that have certain labels or kinds, as a harder split",
		Long: `Write the input's own rows, in its own format, with image paths that still resolve.
Detectors are then fitted on what was kept, to show how far one modality still goes.`,
		Example: "  modbias filter runs/fakeddit --keep needs-both,unsolved --balance -o hard.tsv --control random.tsv",
		Args:    takes("a run folder", 1),
		RunE: func(c *cobra.Command, args []string) error {
			r, err := run.Open(args[0])
			if err != nil {
				return err
			}
			o.Log = a.log()
			result, err := filter.Write(c.Context(), r, o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) { render.Filtered(w, result, r.Info.Settings.Predictions == "") })
		},
	}
	f := c.Flags()
	f.StringSliceVar(&o.Keep, "keep", nil, "`list` of UI, MB, UT, either, needs-both, unsolved and repeat")
	f.StringSliceVar(&o.DropShortcuts, "drop-shortcut", nil, "leave out the rows that carry the named shortcut with this `ID` (repeatable); --keep then defaults to all")
	outputFlag(c, &o.Out, "manifest `file` to write")
	f.StringVar(&o.Control, "control", "", "also write this `file`, of random rows with the same size and class mix")
	f.BoolVar(&o.Balance, "balance", false, "keep equally many rows of each class")
	f.BoolVar(&o.WholeGroups, "whole-groups", false, "keep a group only if all its rows qualify, and never part of one")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace files that exist, but never the run's own, its inputs or an image")
	movedFlags(f, &o.Data, &o.Images)
	storeFlag(f, &o.Store)
	seedFlag(f, &o.Seed)
	return c
}
