package main

import (
	"github.com/spf13/pflag"

	"github.com/modality-bias-eval/modbias/cmd/modbias/internal/render"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

func formatFlag(f *pflag.FlagSet, into *string) {
	f.StringVar(into, "format", render.Text, "text, markdown, latex or csv")
}

func checkFormat(format string) error {
	return fault.OneOf("--format", format, render.Text, render.Markdown, render.LaTeX, render.CSV)
}
