package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/explain"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
)

func (a *app) explain() *cobra.Command {
	var o explain.Options
	c := &cobra.Command{
		Use:   "explain RUN ID...",
		Short: "Say why some samples got their labels",
		Long: `Say in sentences what each detector and view found in a sample, how firm its label is, which shortcut,
words and part of the picture mattered, and which samples are like it. It needs no model.

Put -- before the ids if one begins with a hyphen.`,
		Example: "  modbias explain runs/fakeddit post-17 post-204 -o why.html",
		Args:    takes("a run folder and the ids of some samples", 0),
		RunE: withRun(func(c *cobra.Command, r *run.Run, ids []string) error {
			o.IDs = ids
			result, err := explain.Samples(c.Context(), r, o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) { render.Explanations(w, result) })
		}),
	}
	f := c.Flags()
	f.StringVarP(&o.Page, "output", "o", "", "also write the same to this HTML `file`, with the pictures")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace a file that is not such a page")
	movedFlags(f, &o.Data, &o.Images)
	storeFlag(f, &o.Store)
	return c
}
