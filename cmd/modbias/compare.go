package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/compare"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

func (a *app) compare() *cobra.Command {
	var (
		names         []string
		format, table string
	)
	c := &cobra.Command{
		Use:   "compare RUN RUN...",
		Short: "Put runs side by side, and say how far they agree",
		Long: `Show each run's accuracies, shares and strongest shortcuts, and every setting in which the runs differ.

Where two runs have the same samples, also show how far their labels agree, Cohen's kappa, which labels
changed, and each difference in share with a paired interval. Only the run folders are read.`,
		Example: "  modbias compare runs/fakeddit runs/verite --names Fakeddit,VERITE --table shares --format latex",
		Args:    takes("two run folders or more", 0),
		RunE: func(_ *cobra.Command, args []string) error {
			err := checkFormat(format)
			if table != "" {
				err = cmp.Or(err, fault.OneOf("--table", table, render.ComparisonTables()...))
			}
			if err != nil {
				return err
			}
			runs, err := openRuns(args)
			if err != nil {
				return err
			}
			result, err := compare.Runs(runs, names)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) { render.Comparison(w, result, format, table) })
		},
	}
	f := c.Flags()
	f.StringSliceVar(&names, "names", nil, "`list` of what to call the runs, in their order (default: their folders' names)")
	f.StringVar(&table, "table", "", "print only the table of this `name`: "+strings.Join(render.ComparisonTables(), ", "))
	formatFlag(f, &format)
	return c
}
