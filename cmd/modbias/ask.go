package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/modality-bias-eval/modbias/audit/ask"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

func (a *app) ask() *cobra.Command {
	var o ask.Options
	c := &cobra.Command{
		Use:   "ask DATA... --endpoint URL --model NAME -o FILE",
		Short: "Put each row to a served vision-language model",
		Long: `Ask a model behind an OpenAI-compatible endpoint (vLLM, llama.cpp, Ollama) for each row's class, from the
picture, the text and both. FILE is for rank and analyze --predictions.

With --question bias, ask the annotation page's question. FILE is then model-labelled gold, for evaluate and relabel.

Pictures and captions go to that endpoint alone, with any key in ` + ask.KeyVariable + `.
If the job is interrupted, the same command resumes it.`,
		Example: "  modbias ask data.csv --endpoint http://localhost:8000/v1 --model Qwen/Qwen2.5-VL-7B-Instruct -o qwen.csv",
		Args:    takes("a manifest", 0),
		RunE: func(c *cobra.Command, args []string) error {
			o.Data, o.Log = args, a.log()
			result, err := ask.Write(c.Context(), o)
			if err != nil {
				return err
			}
			return a.print(result, result.Warnings, func(w io.Writer) {
				what := fmt.Sprintf("answers, %d of them with probabilities", result.WithProbabilities)
				if o.Question == ask.Bias {
					what = "model-labelled rows"
				}
				fmt.Fprintf(w, "%s holds %d %s; %d were asked for now.\n", safe.Line(result.File), result.Answers, what, result.Asked)
			})
		},
	}
	f := c.Flags()
	f.StringVar(&o.Endpoint, "endpoint", "", "the server's `address`, such as http://localhost:8000/v1")
	f.StringVar(&o.Model, "model", "", "the model's `name` on that server")
	outputFlag(c, &o.Out, "CSV `file` to write, or to go on with")
	f.StringVar(&o.Question, "question", ask.Class, "class or bias")
	f.StringVar(&o.Prompt, "prompt", "", "your own `text` to follow the picture and the caption; it must name the choices")
	f.IntVar(&o.Sample, "sample", 0, "ask about only `N` random rows")
	f.IntVar(&o.Parallel, "parallel", ask.DefaultParallel, "`N` requests at once")
	f.IntVar(&o.MaxTokens, "max-tokens", ask.DefaultMaxTokens, "`N` tokens for a reply; a model that thinks first needs many more")
	f.DurationVar(&o.Timeout, "timeout", ask.DefaultTimeout, "`time` after which a request is sent again")
	f.BoolVar(&o.Overwrite, "overwrite", false, "replace a file that holds something else")
	readingFlags(f, &o.Reading)
	seedFlag(f, &o.Seed)
	return c
}
