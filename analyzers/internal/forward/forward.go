// Package forward turns the deprecated packages' arguments into those of the views.
package forward

import (
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/detect"
	"github.com/modality-bias-eval/modbias/internal/views"
)

// Training is a task with its signals.
func Training(task detector.Task, signals []detector.Signals) views.Training {
	t := views.Training{Problem: detect.Problem(task)}
	for _, s := range signals {
		t.Signals = append(t.Signals, detect.Signals(s))
	}
	return t
}
