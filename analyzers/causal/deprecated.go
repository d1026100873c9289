// Package causal computes the causal view by itself, as method 1 does.
//
// Deprecated: audit.Analyze computes every view.
package causal

import (
	"math"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/views"
)

// The paths.
const (
	context = iota
	entity
	words
	rest
	fused
)

func paths(s detector.Signals) []float64 {
	p := s.Probe
	return []float64{p[detector.ImageRest], p[detector.ImageCore], p[detector.TextCore], p[detector.TextRest], s.CoreMatch}
}

// Model holds the calibrated paths of one task.
type Model struct {
	all      *detector.Calibration
	fusion   *detector.Calibration // over E, W and their match
	branches [fused]*detector.Calibration
}

// Fit calibrates the paths on out-of-fold signals.
func Fit(task detector.Task, signals []detector.Signals) *Model {
	on := func(chosen ...int) *detector.Calibration {
		return detector.Calibrate(task, func(i int) (scores []float64) {
			all := paths(signals[i])
			for _, path := range chosen {
				scores = append(scores, all[path])
			}
			return scores
		})
	}
	m := &Model{all: on(context, entity, words, rest, fused), fusion: on(entity, words, fused)}
	for path := range m.branches {
		m.branches[path] = on(path)
	}
	return m
}

// Score fills in the view's scores for a sample of the class in question (sign +1) or of the others (-1).
func (m *Model) Score(s detector.Signals, sign float64, out *analyzers.Scores) {
	x := paths(s)
	term := func(path int) float64 { return sign * m.all.Term(path, x[path]) }
	out.CausalImage, out.CausalText, out.CausalCross = term(context)+term(entity), term(words)+term(rest), term(fused)
	out.GapCausal = views.DampedGap(out.CausalImage, out.CausalText, out.CausalCross)

	// The paper's output is F + Σ tanh(branch). A direct effect opens one branch; an indirect one, a core's way into F.
	direct := func(path int) float64 {
		branch := m.branches[path]
		return sign * (math.Tanh(branch.Logit(x[path])) - math.Tanh(branch.Bias))
	}
	out.NDEContext, out.NDEEntity, out.NDEWords, out.NDERest = direct(context), direct(entity), direct(words), direct(rest)
	match := m.fusion.Term(2, x[fused])
	out.TIEEntity, out.TIEWords = sign*(m.fusion.Term(0, x[entity])+match), sign*(m.fusion.Term(1, x[words])+match)
}
