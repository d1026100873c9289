package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

func (a *app) evaluate() *cobra.Command {
	var (
		gold   []string
		format string
		votes  bool
	)
	c := &cobra.Command{
		Use:   "evaluate RUN --gold FILE...",
		Short: "Score the labels, and each view, against gold labels",
		Long: `Compare labels with gold: accuracy, macro-F1 and share[agreement] for the run's labels and each view.

RUN is a run folder, or a table with id and bias columns. A gold file has id and bias columns, and
optionally annotator. Several annotators give the majority label and Krippendorff's alpha.`,
		Example: "  modbias evaluate runs/fakeddit --gold gold-*.csv --format latex",
		Args:    takes("a run folder", 0),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := fault.OneOf("--format", format, render.Text, render.Markdown, render.LaTeX, render.CSV); err != nil {
				return err
			}
			e, err := audit.Evaluate(args[0], append(gold, args[1:]...)...)
			if err != nil {
				return err
			}
			return a.print(e, e.Warnings, func(w io.Writer) { render.Evaluation(w, e, format, votes) })
		},
	}
	c.Flags().StringArrayVar(&gold, "gold", nil, "gold `file`; more may follow")
	_ = c.MarkFlagRequired("gold") // it was just declared
	c.Flags().StringVar(&format, "format", render.Text, "text, markdown, latex or csv")
	c.Flags().BoolVar(&votes, "votes", false, "also show the votes that the run does not use")
	return c
}
