// Package benefit is the view that asks what each modality adds to a right answer: the Shapley values of image
// and text in a game between an image-only, a text-only and a joint detector.
package benefit

import (
	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detector"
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
// A coalition is worth its margin over chance for each modality in it.
func Score(p Values, out *analyzers.Scores) {
	out.PImage, out.PText, out.PBoth = p.Image, p.Text, p.Both
	out.PhiImage, out.PhiText = shapley(worth(p, func(p float64) float64 { return max(0, 2*p-1) }))
	out.GapBenefit = out.PhiImage - out.PhiText
}

// ScorePaper fills in the paper rule's scores from the probabilities in s, once these are averaged over the splits.
// A coalition is worth its number of modalities if it is right, and nothing otherwise.
func ScorePaper(s *analyzers.Scores) {
	s.PaperPhiImage, s.PaperPhiText = shapley(worth(Values{s.PImage, s.PText, s.PBoth}, func(p float64) float64 {
		if p > 0.5+tie {
			return 1
		}
		return 0
	}))
}

func worth(p Values, perModality func(float64) float64) Values {
	return Values{perModality(p.Image), perModality(p.Text), 2 * perModality(p.Both)}
}

// shapley splits the pair's value between its two modalities.
func shapley(v Values) (image, text float64) {
	return (v.Image + v.Both - v.Text) / 2, (v.Text + v.Both - v.Image) / 2
}

// tie is the difference below which two probabilities are equal.
const tie = 1e-6

// ScoreCorrect fills in whether each detector names the sample's class, given its probabilities of every class.
// A detector that cannot choose between k classes, the right one among them, is 1/k right.
func ScoreCorrect(p []Values, class int, out *analyzers.Scores) {
	credit := func(of func(Values) float64) float64 {
		tied := 0.0
		for _, other := range p {
			switch lead := of(other) - of(p[class]); {
			case lead > 2*tie:
				return 0
			case lead >= -2*tie:
				tied++
			}
		}
		return 1 / tied
	}
	out.CorrectImage = credit(func(v Values) float64 { return v.Image })
	out.CorrectText = credit(func(v Values) float64 { return v.Text })
	out.CorrectBoth = credit(func(v Values) float64 { return v.Both })
}
