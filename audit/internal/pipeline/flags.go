package pipeline

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

// CaptionFaults says why the model cannot read a caption well.
type CaptionFaults struct{ Cut, Unread bool }

func checkCaptions(ctx context.Context, model *models.Model, p *plan.Plan) ([]CaptionFaults, error) {
	faults := make([]CaptionFaults, len(p.Label))
	return faults, parallel.For(ctx, len(faults), func(i int) error {
		caption, err := model.Tokenizer().Split(p.Samples[p.Label[i]].Text)
		faults[i] = CaptionFaults{Cut: caption.Truncated, Unread: caption.Foreign}
		return err
	})
}

func warnOfCaptions(faults []CaptionFaults, model *models.Model) (warnings []string) {
	cut, unread := 0, 0
	for _, f := range faults {
		if f.Cut {
			cut++
		}
		if f.Unread {
			unread++
		}
	}
	positions, _ := model.Shape(features.Text)
	if cut > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d captions are longer than the model's %d tokens and are truncated", cut, len(faults), positions))
	}
	if unread > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d captions are mostly in a script that the model does not know, so it can tell little from them", unread, len(faults)))
	}
	return warnings
}

// flags lists what a reader should know of a sample before trusting its label.
func flags(placeholder, nearCopy bool, caption CaptionFaults) (names []string) {
	add := func(name string, set bool) {
		if set {
			names = append(names, name)
		}
	}
	add("placeholder", placeholder)
	add("near-copy", nearCopy)
	add("cut-caption", caption.Cut)
	add("unread-caption", caption.Unread)
	return names
}
