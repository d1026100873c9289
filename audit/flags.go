package audit

import (
	"context"
	"fmt"

	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// captionFaults says why the model cannot read a caption well.
type captionFaults struct{ Cut, Unread bool }

func checkCaptions(ctx context.Context, model *models.Model, p *plan.Plan) ([]captionFaults, error) {
	faults := make([]captionFaults, len(p.Label))
	return faults, parallel.For(ctx, len(faults), func(i int) error {
		text := p.Samples[p.Label[i]].Text
		caption, err := model.Tokenizer().Split(text)
		// An English vocabulary has single letters for Russian, and so spells it without bytes, but no better.
		unread := caption.Foreign || !model.IsMultilingual() && script.Foreign(text)
		faults[i] = captionFaults{Cut: caption.Truncated, Unread: unread}
		return err
	})
}

func warnOfCaptions(faults []captionFaults, model *models.Model) (warnings []string) {
	cut, unread, both := 0, 0, 0
	for _, f := range faults {
		if f.Cut {
			cut++
		}
		if f.Unread {
			unread++
		}
		if f.Cut && f.Unread {
			both++
		}
	}
	hasBetter := !model.IsMultilingual()
	if cut > 0 {
		positions, _ := model.Shape(features.Text)
		warning := fmt.Sprintf("%d of %d captions are longer than the model's %d tokens and are truncated", cut, len(faults), positions)
		if hasBetter && both > 0 {
			warning += fmt.Sprintf("; %d of them are in a script that takes fewer tokens with --model %s", both, models.Multilingual)
		}
		warnings = append(warnings, warning)
	}
	if unread > 0 {
		warning := fmt.Sprintf("%d of %d captions are mostly in a script that the model does not know, so it can tell little from them", unread, len(faults))
		if hasBetter {
			warning += " and text bias may be missed; use --model " + models.Multilingual
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// warnOfScripts foresees from their letters alone, with no model, which captions the default model cannot read.
func warnOfScripts(samples []dataset.Sample) []string {
	foreign := 0
	for i := range samples {
		if script.Foreign(samples[i].Text) {
			foreign++
		}
	}
	if foreign == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d captions are mostly in a script that the default model does not know; analyze them with --model %s",
		foreign, len(samples), models.Multilingual)}
}

// sampleFlags lists what a reader should know of a sample before trusting its label.
func sampleFlags(placeholder, nearCopy, severalImages bool, caption captionFaults) (names []string) {
	add := func(name string, set bool) {
		if set {
			names = append(names, name)
		}
	}
	add("placeholder", placeholder)
	add("near-copy", nearCopy)
	add("cut-caption", caption.Cut)
	add("unread-caption", caption.Unread)
	add("several-images", severalImages)
	return names
}
