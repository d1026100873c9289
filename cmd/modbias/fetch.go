package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models"
)

func (a *app) fetch() *cobra.Command {
	var o audit.FetchOptions
	c := &cobra.Command{
		Use:   "fetch [--device cuda] [--model NAME] [-o DIR]",
		Short: "Gather the runtime and a model in one folder, for a machine without a network",
		Long: `Gather ONNX Runtime, a model and, with --device cuda, NVIDIA's libraries in one folder. No GPU is needed here.
Copy the folder to the other machine, and set MODBIAS_CACHE to it there. Run fetch again to add a model.`,
		Example: "  modbias fetch --device cuda -o modbias-offline",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			o.Log = a.log()
			f, err := audit.Fetch(c.Context(), o)
			if err != nil {
				return err
			}
			return a.print(f, nil, func(w io.Writer) {
				devices, flags := "the CPU", ""
				if f.CUDA {
					devices, flags = fmt.Sprint("the CPU and CUDA ", f.CUDAVersion), " --device cuda"
				}
				if f.Model != models.Default {
					flags += " --model " + safe.Shell(f.Model)
				}
				fmt.Fprintf(w, "%s (%.1f GB) has what %s needs for %s.\nCopy it there, and with the copy's path run:\n\n  export MODBIAS_CACHE=%s\n  modbias doctor%s\n",
					safe.Line(f.Dir), float64(f.Bytes)/1e9, f.Platform, devices, safe.Shell(f.Dir), flags)
			})
		},
	}
	f := c.Flags()
	f.StringVarP(&o.Out, "output", "o", "", "`folder` to fill (default $MODBIAS_CACHE, or ~/.cache/modbias)")
	modelFlag(f, &o.Model)
	f.StringVar(&o.Device, "device", "auto", "cpu or cuda; auto is cuda if this machine has a GPU")
	f.IntVar(&o.CUDA, "cuda", 0, "`version` of CUDA: 12 for drivers 535 to 575, or 13 for later ones (default what this machine's driver runs, or else 13)")
	f.StringVar(&o.Platform, "platform", "", "linux/amd64, linux/arm64 or darwin/arm64 (default this machine's; linux/amd64 for cuda)")
	return c
}
