package render

import (
	"fmt"
	"io"

	"github.com/modality-bias-eval/modbias/audit/explain"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Explanations shows each sample's caption, and under it the reasons for its label.
func Explanations(w io.Writer, result *explain.Result) {
	for k, s := range result.Samples {
		if k > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s (%s) is %s\n  \"%.400s\"\n", safe.Line(s.ID), safe.Line(s.Class), s.Bias, safe.Line(s.Text))
		for _, reason := range s.Reasons {
			fmt.Fprintf(w, "  - %s\n", safe.Line(reason))
		}
	}
	if result.Page != "" {
		fmt.Fprintf(w, "\n%s shows the same with the pictures.\n", safe.Line(result.Page))
	}
}
