package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
)

func (a *app) demo() *cobra.Command {
	var o audit.DemoOptions
	c := &cobra.Command{
		Use:   "demo [-o RUN]",
		Short: "Analyse a drawn data set with planted bias, and score the labels",
		Long: `Draw 240 pictures with captions, plant bias in them, analyse them with the real model,
and compare the labels with what was planted. The first run downloads the runtime and the model.`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			o.Log = a.log()
			r, e, err := audit.Demo(c.Context(), o)
			if err != nil {
				return err
			}
			return a.print(e, r.Summary.Warnings, func(w io.Writer) {
				render.Run(w, r, a.details)
				fmt.Fprint(w, "\nAgainst what was planted: ")
				render.Evaluation(w, e, render.Text, false)
			})
		},
	}
	f := c.Flags()
	f.StringVarP(&o.Out, "output", "o", "modbias-demo", "run `folder` to write")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace a finished run that has other settings or data")
	encodingFlags(f, &o.Encoding)
	featuresFlag(f, &o.Encoding.Features)
	seedFlag(f, &o.Seed)
	a.detailsFlag(f)
	return c
}
