package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/plant"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) plant() *cobra.Command {
	var o plant.Options
	c := &cobra.Command{
		Use:   "plant DATA... -o DIR",
		Short: "Plant known bias in your own true pairs, to make a control set",
		Long: `Give true pairs random classes, and plant what tells them apart: a cue in the image (UI),
a phrase in the caption (UT), or a swapped caption (MB). Write data.csv and gold.csv.
Quiet cues and near copies are what real benchmarks have, and are harder to get right.

The true pairs are the rows of class true or real, or of those named with --classes.`,
		Args: takes("a manifest", 0),
		RunE: func(c *cobra.Command, args []string) error {
			o.Data, o.Log = args, a.log()
			result, err := plant.Plant(c.Context(), o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) {
				n := result.Labels
				fmt.Fprintf(w, "Planted %d rows: %d UI, %d MB, %d UT. To see how many are found, run\n", result.Rows, n[analyzers.UI], n[analyzers.MB], n[analyzers.UT])
				fmt.Fprintf(w, "  modbias analyze %s -o RUN --by cue\n  modbias evaluate RUN --gold %s\n", safe.Shell(result.Data), safe.Shell(result.Gold))
			})
		},
	}
	f := c.Flags()
	outputFlag(c, &o.Out, "`folder` to write the control set to")
	f.Func("rate", "`share` of the rows that get a cue, half in the image and half in the text (default 2/3; 0 with --quiet-cues)", optionalNumber(&o.Rate))
	f.Func("strength", "opacity of an image cue, and `share` of a phrase's words (default 1)", optionalNumber(&o.Strength))
	f.StringSliceVar(&o.Quiet, "quiet-cues", nil, "`list` of cues for a few fakes each: logo, compression, tint, grain, capitals, word, hashtag, exclamation, or all")
	f.Func("quiet-rate", "`share` of the rows that each quiet cue goes into, such as 0.02 (default 0.04)", optionalNumber(&o.QuietRate))
	f.Float64Var(&o.NearCopies, "near-copies", 0, "`share` of the rows to post three more times, cropped and with a link")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace another data.csv or gold.csv")
	readingFlags(f, &o.Reading)
	seedFlag(f, &o.Seed)
	return c
}
