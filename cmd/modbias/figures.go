package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/figures"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) figures() *cobra.Command {
	var (
		o   figures.Options
		dir string
	)
	c := &cobra.Command{
		Use:   "figures RUN... -o DIR",
		Short: "Write the report's plots as SVG and PDF, each with a CSV of its numbers",
		Long: `Write figures for a paper: shares (the labels by each view), evidence (image against text), epsilon (the shares
against the threshold) and, for several runs, comparison. Several runs get a panel each.`,
		Args: takes("one run folder or more", 0),
		RunE: func(_ *cobra.Command, args []string) error {
			runs, err := openRuns(args)
			if err != nil {
				return err
			}
			result, err := figures.Write(runs, dir, o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) {
				for _, path := range result.Files {
					fmt.Fprintln(w, safe.Line(path))
				}
			})
		},
	}
	f := c.Flags()
	outputFlag(c, &dir, "`folder` to write the figures to")
	f.StringSliceVar(&o.Names, "names", nil, "`list` of what to call the runs, in their order (default: their folders' names)")
	f.Float64Var(&o.Width, "width", 3.25, "width in `inches`; the lettering stays at 8 points")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace files that hold something else")
	return c
}
