package render

import (
	"fmt"
	"io"
	"strconv"

	"github.com/modality-bias-eval/modbias/audit/filter"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Filtered shows the detectors' accuracies before and after filtering. refitted says that they are modbias's own.
func Filtered(w io.Writer, r *filter.Result, refitted bool) {
	names := []string{"before", "kept", "control"}
	if r.EffectiveSize != nil {
		names[1] = "weighted"
	}
	own := grid{append([]string{"Accuracy, % (95% interval)", "n"}, accuracyHeader...)}
	outside := grid{{"Independent checks", "words (TF-IDF)", "metadata"}}
	tested := grid{{"As a test set (RBF, trained on all rows)", "image only", "text only"}}
	second := grid{append([]string{"Second model", "n"}, accuracyHeader...)}
	for i, s := range []*filter.Subset{&r.Before, &r.Kept, r.Control} {
		if s == nil {
			continue
		}
		if s.File != "" {
			fmt.Fprintf(w, "%s holds %d rows: %s\n", safe.Line(s.File), s.Samples, dataset.Tally(s.Classes))
		}
		own.add(detectorsRow(names[i], s.Samples, s.Detectors)...)
		outside.add(names[i], optionalAccuracy(s.Words), optionalAccuracy(s.Metadata))
		if d := s.AsTestSet; d != nil {
			tested.add(names[i], accuracy(d.Image), accuracy(d.Text))
		}
		if s.SecondModel != nil {
			second.add(detectorsRow(names[i], s.Samples, s.SecondModel)...)
		}
	}
	if r.EffectiveSize != nil {
		fmt.Fprintf(w, "With their weights, they have an effective size of %s.\n", figure.Tenths(*r.EffectiveSize))
	}
	if r.Imbalance != nil {
		fmt.Fprintf(w, "The classes' mean image-only and text-only scores differ by at most %s standard deviations.\n", figure.Fixed(*r.Imbalance, 2))
	}

	own.text(w)
	if len(tested) > 1 {
		tested.text(w)
	}
	switch {
	case !refitted:
		fmt.Fprintln(w, "\nThese are the predictions that made the selection, not fitted again. Retrain your detector to confirm the split.")
	case len(second) == 1:
		fmt.Fprintln(w, "\nThese detectors share the encoder that made the selection. Confirm the split with another model, by --check-model.")
	default:
		fmt.Fprintln(w, "\nThese detectors share the encoder that made the selection.")
	}
	outside.text(w)
	if len(second) > 1 {
		second.text(w)
	}
}

func detectorsRow(name string, samples int, d *run.Detectors) []string {
	if d == nil {
		return []string{name, strconv.Itoa(samples)}
	}
	return append([]string{name, strconv.Itoa(d.N)}, accuracyCells(*d)...) // N is without repeats, and classes that are too small
}

func optionalAccuracy(a *run.Accuracy) string {
	if a == nil {
		return "-"
	}
	return accuracy(*a)
}
