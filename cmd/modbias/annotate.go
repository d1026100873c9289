package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/annotate"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) annotate() *cobra.Command {
	var (
		o   annotate.Options
		dir string
	)
	c := &cobra.Command{
		Use:   "annotate RUN -n 300 -o DIR",
		Short: "Write a page on which people label a random subset",
		Long: `Write a static page that needs no server or network, and shows none of the run's labels.
Give every annotator a copy of the same folder. Each downloads a gold file for evaluate.`,
		Args: takes("a run folder", 1),
		RunE: withRun(func(c *cobra.Command, r *run.Run, _ []string) error {
			o.Log = a.log()
			if !c.Flags().Changed("seed") {
				o.Seed = r.Info.Settings.Seed
			}
			result, err := annotate.Write(c.Context(), r, dir, o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) {
				next := "evaluate " + safe.Shell(r.Dir) + " --gold gold-*.csv"
				if o.Uncertain {
					next = "relabel " + safe.Shell(r.Dir) + " -o learned --learn gold-*.csv"
				}
				fmt.Fprintf(w, "%s shows %d samples. Give each annotator the whole folder, then run\n  modbias %s\n", safe.Line(result.Page), result.Samples, next)
			})
		}),
	}
	f := c.Flags()
	outputFlag(c, &dir, "`folder` to write the page and its images to")
	f.IntVarP(&o.N, "samples", "n", 300, "`number` of samples")
	f.BoolVar(&o.Uncertain, "uncertain", false, "take the samples whose labels would teach the rule most, in place of a random draw")
	f.Int64Var(&o.Seed, "seed", 0, "seed of the subset (default the run's)")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace a page that shows something else")
	movedFlags(f, &o.Data, &o.Images)
	return c
}
