package main

import (
	"cmp"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

func (a *app) inspect() *cobra.Command {
	var (
		reading dataset.Options
		seed    int64
	)
	c := &cobra.Command{
		Use:   "inspect DATA...",
		Short: "Say what would be read from a data set, without the model",
		Args:  takes("a manifest", 0),
		RunE: func(c *cobra.Command, args []string) error {
			in, err := audit.Inspect(c.Context(), args, reading, seed, a.log())
			if in != nil && err != nil && a.json { // the counts say why no row is usable
				counts := struct {
					*audit.Inspection
					Error string `json:"error"`
				}{in, err.Error()}
				return cmp.Or(a.print(counts, nil, nil), err)
			}
			if err != nil {
				return err
			}
			return a.print(in, in.Warnings, func(w io.Writer) { render.Inspection(w, in) })
		},
	}
	readingFlags(c.Flags(), &reading)
	seedFlag(c.Flags(), &seed)
	return c
}
