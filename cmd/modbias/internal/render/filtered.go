package render

import (
	"fmt"
	"io"
	"strconv"

	"github.com/modality-bias-eval/modbias/audit/filter"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Filtered shows the detectors' accuracies before and after filtering. refitted says that they are modbias's own.
func Filtered(w io.Writer, r *filter.Result, refitted bool) {
	g := grid{{"Accuracy, % (95% interval)", "n", "majority", "image only", "text only", "joint"}}
	for i, s := range []*filter.Subset{&r.Before, &r.Kept, r.Control} {
		if s == nil {
			continue
		}
		if s.File != "" {
			fmt.Fprintf(w, "%s holds %d rows: %s\n", safe.Line(s.File), s.Samples, dataset.Tally(s.Classes))
		}
		row := []string{[]string{"before", "kept", "control"}[i], strconv.Itoa(s.Samples)}
		if d := s.Detectors; d != nil {
			row[1] = strconv.Itoa(d.N) // without repeats, and classes that are too small
			row = append(row, figure.Tenths(d.Majority), accuracy(d.Image), accuracy(d.Text), accuracy(d.Joint))
		}
		g.add(row...)
	}
	g.text(w)
	if refitted {
		fmt.Fprintln(w, "\nThese detectors share the encoder that made the selection. Confirm the split with another model.")
	} else {
		fmt.Fprintln(w, "\nThese are the predictions that made the selection, not fitted again. Retrain your detector to confirm the split.")
	}
}
