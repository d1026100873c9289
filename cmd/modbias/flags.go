package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

func outputFlag(c *cobra.Command, into *string, help string) {
	c.Flags().StringVarP(into, "output", "o", "", help)
	_ = c.MarkFlagRequired("output") // it was just declared
}

func (a *app) detailsFlag(f *pflag.FlagSet) {
	f.BoolVar(&a.details, "details", false, "also print the detectors' accuracies, each view's labels, and how firm they are")
}

func seedFlag(f *pflag.FlagSet, into *int64) {
	f.Int64Var(into, "seed", 0, "seed of all that is random")
}

func readingFlags(f *pflag.FlagSet, o *dataset.Options) {
	f.StringVar(&o.Images, "images", "", "`folder` that image paths start from")
	f.StringVar(&o.IDColumn, "id-column", "", "`column` of the ids; \"none\" numbers the rows from 0")
	f.StringVar(&o.ImageColumn, "image-column", "", "`column` of the images; any column may be given by its position, from 1")
	f.StringVar(&o.TextColumn, "text-column", "", "`column` of the captions")
	f.StringVar(&o.ClassColumn, "class-column", "", "`column` of the classes")
	f.StringVar(&o.GroupColumn, "group-column", "", "rows that share a value in this `column` are one group, and never inform each other's scores")
	f.StringVar(&o.Encoding, "encoding", "", "`name` of the manifest's character set, such as gbk or windows-1251")
	f.StringSliceVar(&o.Classes, "classes", nil, "keep only these `classes`, with commas")
	f.IntVar(&o.Limit, "limit", 0, "use only `N` random rows, for a quick look")
	f.BoolVar(&o.Strict, "strict", false, "fail on a row that would be skipped")
}

func encodingFlags(f *pflag.FlagSet, e *audit.Encoding) {
	modelFlag(f, &e.Model)
	f.StringVar(&e.Device, "device", "auto", "auto, cpu, cuda, cuda:N, or several GPUs as cuda:0,cuda:1")
	f.StringVar(&e.Precision, "precision", "auto", "auto, fp32, fp16 or int8 (CPU only); auto is int8 on the CPU and fp16 on CUDA")
	f.StringVar(&e.Masking, "masking", "", "`where` an image's patches are hidden: full (the default), or head for SigLIP's pooling head alone, which halves an image's cost")
	f.IntVar(&e.Batch, "batch", 0, "`N` inputs for each forward pass on each core or GPU (default 2 on a core, 64 on a GPU)")
	f.IntVar(&e.Lanes, "lanes", 0, "`N` batches of each tower run at once (default 3 on each GPU; on the CPU, one on each core)")
	f.BoolVar(&e.Offline, "offline", false, "download nothing")
}

func modelFlag(f *pflag.FlagSet, into *string) {
	f.StringVar(into, "model", models.Default, "hub `name` or folder of a SigLIP or CLIP model")
}

func featuresFlag(f *pflag.FlagSet, into *string) {
	f.StringVar(into, "features", "", "feature store `folder` to fill and reuse (default RUN/features)")
}

func viewsFlag(f *pflag.FlagSet, into *[]string) {
	f.StringSliceVar(into, "views", nil, "`list` of some of "+strings.Join(analyzers.Views(), ", ")+"; without causal, the masked passes are left out")
}

func labellingFlags(f *pflag.FlagSet, l *audit.Labelling) {
	f.StringVar(&l.Rule, "rule", "", "calibrated (the default) or paper")
	viewsFlag(f, &l.Views)
	f.StringVar(&l.Vote, "vote", "", "mean, majority, random or weighted (default mean; majority for --rule paper)")
	f.Func("epsilon", "a gap beyond this `number` is UI or UT (default 0.25)", optionalNumber(&l.Epsilon))
	f.Func("thresholds", "`list` of each view's own epsilon, as flow=0.2,causal=0.3", byView(&l.Thresholds))
	f.Func("weights", "`list` of each view's weight in the mean and weighted votes, as benefit=2,flow=1 or 2,1,1", byView(&l.Weights))
	f.StringVar(&l.Aggregation, "flow-aggregation", "", "how --rule paper pools the tokens' flow: sum (the default), mean or max")
}

func storeFlag(f *pflag.FlagSet, into *string) {
	f.StringVar(into, "store", "", "feature store `folder`, if it has moved since the run")
}

func optionalNumber(into **float64) func(string) error {
	return func(text string) error {
		v, err := parseNumber(text)
		*into = &v
		return err
	}
}

func parseNumber(text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return v, nil
}

// byView parses "flow=0.2,causal=0.3", or a number for each view in their order.
func byView(into *map[string]float64) func(string) error {
	return func(text string) (err error) {
		items, views := strings.Split(text, ","), analyzers.Views()
		if *into == nil {
			*into = map[string]float64{}
		}
		for i, item := range items {
			view, number, named := strings.Cut(item, "=")
			if !named && len(items) != len(views) {
				return fmt.Errorf("give VIEW=NUMBER, or a number for each of %s", strings.Join(views, ", "))
			}
			if !named {
				view, number = views[i], item
			}
			if (*into)[strings.TrimSpace(view)], err = parseNumber(number); err != nil {
				return err
			}
		}
		return nil
	}
}

// takes checks the number of arguments, and names what is missing.
func takes(what string, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s", c.Name(), what)
		}
		if most > 0 && len(args) > most {
			return fmt.Errorf("%s takes only %s, and was also given %q", c.Name(), what, args[most])
		}
		return nil
	}
}

func movedFlags(f *pflag.FlagSet, data, images *string) {
	f.StringVar(data, "data", "", "the run's manifest, or a `folder` that holds it, if it has moved away from the run")
	f.StringVar(images, "images", "", "`folder` that the run's image paths now start from, if it has moved away from the manifest")
}

func formatFlag(f *pflag.FlagSet, into *string) {
	f.StringVar(into, "format", render.Text, "text, markdown, latex or csv")
}

func checkFormat(format string) error {
	return fault.OneOf("--format", format, render.Text, render.Markdown, render.LaTeX, render.CSV)
}

// withRun opens the run that a command's first argument names.
func withRun(work func(c *cobra.Command, r *run.Run, rest []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		r, err := run.Open(args[0])
		if err != nil {
			return err
		}
		return work(c, r, args[1:])
	}
}

func openRuns(dirs []string) (runs []*run.Run, err error) {
	runs = make([]*run.Run, len(dirs))
	for i := 0; i < len(dirs) && err == nil; i++ {
		runs[i], err = run.Open(dirs[i])
	}
	return runs, err
}
