package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/export"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) export() *cobra.Command {
	var (
		o    export.Options
		path string
	)
	c := &cobra.Command{
		Use:   "export RUN -o FILE",
		Short: "Write per-sample tensors as .npz, .safetensors or .parquet",
		Args:  takes("a run folder", 1),
		RunE: withRun(func(c *cobra.Command, r *run.Run, _ []string) error {
			o.Log = a.log()
			arrays, err := export.Write(c.Context(), r, path, o)
			if err != nil {
				return err
			}
			return a.print(map[string]any{"file": path, "samples": len(r.Samples), "arrays": arrays}, nil, func(w io.Writer) {
				fmt.Fprintf(w, "%s holds %d arrays of %d samples\n", safe.Line(path), len(arrays), len(r.Samples))
			})
		}),
	}
	outputFlag(c, &path, "`file` to write; its ending picks the format")
	c.Flags().BoolVar(&o.Features, "features", false, "add embeddings, tokens, attention, core masks and each token's flow")
	c.Flags().BoolVar(&o.Overwrite, "overwrite", false, "replace a file that is not an earlier export, but never a manifest, predictions or an image")
	storeFlag(c.Flags(), &o.Store)
	return c
}
