// Package benefit computes the benefit view by itself, as method 1 does.
//
// Deprecated: audit.Analyze computes every view, and audit.Options.Predictions scores a detector of your own.
package benefit

import (
	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
	"github.com/modality-bias-eval/modbias/internal/views"
)

// Values holds a number for each coalition.
type Values struct{ Image, Text, Both float64 }

// Detectors are the three calibrated detectors of one task.
type Detectors struct{ image, text, both *detector.Calibration }

func joint(s detector.Signals) []float64 {
	return []float64{s.Probe[detector.Image], s.Probe[detector.Text], s.Match}
}

// Fit calibrates the detectors on out-of-fold signals.
func Fit(task detector.Task, signals []detector.Signals) *Detectors {
	on := func(from, to int) *detector.Calibration {
		return detector.Calibrate(task, func(i int) []float64 { return joint(signals[i])[from:to] })
	}
	return &Detectors{image: on(0, 1), text: on(1, 2), both: on(0, 3)}
}

// Probabilities gives each detector's probability of the class in question (sign +1) or of the others (-1).
func (d *Detectors) Probabilities(s detector.Signals, sign float64) Values {
	return Values{
		Image: detector.Sigmoid(sign * d.image.Logit(s.Probe[detector.Image])),
		Text:  detector.Sigmoid(sign * d.text.Logit(s.Probe[detector.Text])),
		Both:  detector.Sigmoid(sign * d.both.Logit(joint(s)...)),
	}
}

// Score fills in the calibrated rule's scores from the probabilities of the sample's own class.
func Score(p Values, out *analyzers.Scores) {
	out.PImage, out.PText, out.PBoth = p.Image, p.Text, p.Both
	views.ScoreBenefit((*views.Scores)(out), views.Even)
}

// ScorePaper fills in the paper rule's scores from the probabilities in s.
func ScorePaper(s *analyzers.Scores) { views.ScoreEvenPaper((*views.Scores)(s)) }

// ScoreCorrect fills in whether each detector names the sample's class, given its probabilities of every class.
func ScoreCorrect(p []Values, class int, out *analyzers.Scores) {
	byClass := make([]views.Values, len(p))
	for k, values := range p {
		byClass[k] = views.Values(values)
	}
	views.ScoreCorrect(byClass, class, (*views.Scores)(out))
}
