package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
)

func (a *app) profile() *cobra.Command {
	var o audit.ProfileOptions
	c := &cobra.Command{
		Use:   "profile DATA...",
		Short: "Measure the cost of each stage and each analyzer",
		Long: `Run each stage of analyze on a sample, one at a time, and project time and disk for the whole data set.
For each view, say what it costs alone and what it adds to the others. Nothing is kept.`,
		Args: takes("a manifest", 0),
		RunE: func(c *cobra.Command, args []string) error {
			o.Data, o.Log = args, a.log()
			costs, err := audit.Profile(c.Context(), o)
			if err != nil {
				return err
			}
			return a.print(costs, costs.Warnings, func(w io.Writer) { render.Costs(w, costs) })
		},
	}
	f := c.Flags()
	f.IntVar(&o.Sample, "sample", 0, "put `N` images and captions through the model (default four batches for each core or GPU)")
	f.StringVar(&o.Traces, "traces", "", "write Go's pprof files and ONNX Runtime's traces into this `folder`")
	readingFlags(f, &o.Reading)
	encodingFlags(f, &o.Encoding)
	viewsFlag(f, &o.Views)
	seedFlag(f, &o.Seed)
	return c
}
