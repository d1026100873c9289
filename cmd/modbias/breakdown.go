package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/breakdown"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

func (a *app) breakdown() *cobra.Command {
	var (
		o             breakdown.Options
		format, table string
	)
	c := &cobra.Command{
		Use:   "breakdown RUN --by COLUMN...",
		Short: "Give a run's shares and accuracies by columns of its manifest",
		Long: `Print a table by any column of the manifest, or by class. Several columns are crossed.
A column of over 10 different numbers is cut into quantiles. Nothing is fitted or written.`,
		Example: "  modbias breakdown runs/fakeddit --by subreddit --top 10\n  modbias breakdown runs/fakeddit --by score class --format latex",
		Args:    takes("a run folder", 0),
		RunE: func(c *cobra.Command, args []string) error {
			err := checkFormat(format)
			if table != "" {
				err = cmp.Or(err, fault.OneOf("--table", table, render.BreakdownTables()...))
			}
			if err != nil {
				return err
			}
			r, err := run.Open(args[0])
			if err != nil {
				return err
			}
			o.By = append(o.By, args[1:]...)
			result, err := breakdown.Table(c.Context(), r, o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) { render.Breakdown(w, result, format, table) })
		},
	}
	f := c.Flags()
	f.StringArrayVar(&o.By, "by", nil, "`column` of the manifest, or class; more may follow")
	_ = c.MarkFlagRequired("by") // it was just declared
	f.IntVar(&o.Quantiles, "quantiles", 4, "cut a column of numbers into `N` parts; 0 shows each number apart")
	f.IntVar(&o.Top, "top", 0, "show only a column's `N` commonest values apart, and pool the others")
	f.StringVar(&table, "table", "", "print only the table of this `name`: "+strings.Join(render.BreakdownTables(), ", "))
	formatFlag(f, &format)
	f.StringVar(&o.Data, "data", "", "the run's manifest, or a `folder` that holds it, if it has moved away from the run")
	return c
}
