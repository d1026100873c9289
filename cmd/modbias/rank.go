package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/figures"
	"github.com/modality-bias-eval/modbias/audit/rank"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) rank() *cobra.Command {
	var (
		o                  rank.Options
		drawing            figures.Options
		format, table, dir string
	)
	c := &cobra.Command{
		Use:   "rank RUN NAME=FILE...",
		Short: "Rank models on all rows, and on those without shortcuts",
		Long: `Score each model on all of the run's rows, on those of each label, and on the splits that filter would write:
matched, its control, and weighted. Say whether the ranking changes, and how far each model relies on each modality.

FILE has the columns id, and answer or p_CLASS for each class. An optional condition is image, text or both.`,
		Example: "  modbias rank runs/fakeddit Qwen=qwen.csv Ours=ours.csv --format latex -o paper-figures",
		Args:    takes("a run folder", 0),
		RunE: withRun(func(c *cobra.Command, r *run.Run, files []string) error {
			if err := cmp.Or(checkFormat(format), fault.OneOf("--table", cmp.Or(table, render.RankingTables()[0]), render.RankingTables()...)); err != nil {
				return err
			}
			o.Files, o.Log = files, a.log()
			result, err := rank.Models(c.Context(), r, o)
			if err != nil {
				return err
			}
			if dir != "" {
				paths, err := figures.WriteRanking(result, r, files, dir, drawing)
				if err != nil {
					return err
				}
				progress.Note(a.log(), "The figure is in %s", safe.Line(strings.Join(paths, ", ")))
			}
			return a.print(result, result.Warnings, func(w io.Writer) { render.Ranking(w, result, format, table) })
		}),
	}
	f := c.Flags()
	f.StringVar(&table, "table", "", "print only the table of this `name`: "+strings.Join(render.RankingTables(), ", "))
	formatFlag(f, &format)
	f.StringVarP(&dir, "output", "o", "", "`folder` to write a figure to, as PDF, SVG and CSV")
	f.Float64Var(&drawing.Width, "width", 3.25, "the figure's width in `inches`")
	f.BoolVar(&drawing.Overwrite, "overwrite", false, "replace a figure that shows something else")
	f.StringVar(&o.Data, "data", "", "the run's manifest, or a `folder` that holds it, if it has moved away from the run")
	storeFlag(f, &o.Store)
	seedFlag(f, &o.Seed)
	return c
}
