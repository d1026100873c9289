package run

import (
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

const (
	uncalibrated = "this run's predictions were not calibrated, which can invent or hide bias; run its analyze command again with --overwrite"
	modelTaught  = "this run's rule was fitted to model-labelled gold, and not to people's; the labels are from "
)

// Caveats says what must be said beside any figure of a run.
func Caveats(info *Info) (all []string) {
	if info.Settings.Predictions != "" && info.Method < CalibratedPredictions {
		all = append(all, uncalibrated)
	}
	if info.taughtByModels() {
		all = append(all, modelTaught+safe.List(info.GoldModels))
	}
	return all
}

func isCaveat(warning string) bool {
	return warning == uncalibrated || strings.HasPrefix(warning, modelTaught)
}

func (i *Info) taughtByModels() bool {
	return len(i.GoldModels) > 0 && (i.Learned != nil || len(i.TunedIDs()) > 0)
}

// GoldKind is what a sentence calls the labels that the run's rule was fitted to.
func (i *Info) GoldKind() string {
	if i.taughtByModels() {
		return "model-labelled gold"
	}
	return "gold"
}
