package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) encode() *cobra.Command {
	var o audit.EncodeOptions
	c := &cobra.Command{
		Use:   "encode DATA... --features DIR",
		Short: "Run only the forward passes, in one process or many",
		Long: `Fill a feature store for analyze. Many processes may fill one store at once, each with its own --shard.
A shard can be run again, or with another N, and repeats nothing that is finished.`,
		Example: "  modbias encode data.csv --features store --shard 0/8\n  modbias analyze data.csv --features store --no-encode -o run",
		Args:    takes("a manifest", 0),
		RunE: func(c *cobra.Command, args []string) error {
			o.Data, o.Log = args, a.log()
			e, err := audit.Encode(c.Context(), o)
			if err != nil {
				return err
			}
			return a.print(e, e.Warnings, func(w io.Writer) {
				fmt.Fprintf(w, "Shard %d/%d has %d of %d distinct images and %d of %d captions.\nEncoded %d images and %d captions into %s in %.0f s.\n",
					e.Shard, e.Shards, e.Images.Shard, e.Images.All, e.Captions.Shard, e.Captions.All,
					e.Images.Encoded, e.Captions.Encoded, safe.Line(e.Features), e.Seconds)
				if e.Textured > 0 {
					fmt.Fprintf(w, "Added texture to %d images that were stored without it.\n", e.Textured)
				}
			})
		},
	}
	f := c.Flags()
	f.StringVar(&o.Encoding.Features, "features", "", "feature store `folder` to fill")
	_ = c.MarkFlagRequired("features") // it was just declared
	f.Func("shard", "do only part `I/N` of the work; I counts from 0", func(text string) error {
		index, count, _ := strings.Cut(text, "/")
		var badIndex, badCount error
		o.Shard, badIndex = strconv.Atoi(index)
		o.Shards, badCount = strconv.Atoi(count)
		if badIndex != nil || badCount != nil || o.Shards < 1 {
			return errors.New("give I/N, such as 0/8")
		}
		return nil
	})
	readingFlags(f, &o.Reading)
	f.StringArrayVar(&o.Train, "train", nil, "also encode this `manifest`, for analyze --train (repeatable)")
	encodingFlags(f, &o.Encoding)
	viewsFlag(f, &o.Views)
	seedFlag(f, &o.Seed)
	return c
}
