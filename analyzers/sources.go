package analyzers

import (
	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
)

// A source is some raw scores of one row, whose terms of a logit are added up under one name. Each calibrated
// detector is written once, as a function from a row's raw scores to its sources, which serves to fit and to score.
type source struct {
	name   string
	count  int
	scores [mostScores]float64
	forms  [mostScores]detect.Form
}

// mostScores is the room in a source. Sources are made for every row, class and refit, and so must not allocate.
const mostScores = 4

// offer adds scores that a calibration may use in the given form.
func (s source) offer(form detect.Form, scores ...float64) source {
	for _, score := range scores {
		s.scores[s.count], s.forms[s.count] = score, form
		s.count++
	}
	return s
}

// fromImage is a view's own scores of the image, with those that see its quiet cues. Every view is given these.
func fromImage(raw *detect.Scores, own ...float64) source {
	s := source{name: "image"}.offer(detect.Hinged, own...)
	return s.offer(detect.Hinged, raw.Probe[detect.Texture]).offer(detect.AsIs, raw.Motif[detect.Looks])
}

// fromText is the same for the caption.
func fromText(raw *detect.Scores, own ...float64) source {
	s := source{name: "text"}.offer(detect.Hinged, own...)
	return s.offer(detect.AsIs, raw.Motif[detect.Topics], raw.Motif[detect.Phrases])
}

// fromBoth is how well image and caption agree.
func fromBoth(match float64) source { return source{name: "cross"}.offer(detect.Line, match) }

// calibrate fits a detector to the sources that each fit row has.
func calibrate(t Training, of func(row int) []source) detect.Calibrator {
	var sources []detect.CalibratorSource
	for _, s := range of(0) {
		inputs := make([]detect.CalibratorInput, s.count)
		for k, form := range s.forms[:s.count] {
			inputs[k] = detect.CalibratorInput{Form: form, Values: make([]float64, len(t.Sign))}
		}
		sources = append(sources, detect.CalibratorSource{Name: s.name, Inputs: inputs})
	}
	for row := range t.Sign {
		for j, s := range of(row) {
			for k, score := range s.scores[:s.count] {
				sources[j].Inputs[k].Values[row] = score
			}
		}
	}
	return detect.Calibrate(sources, t.Sign, t.Group)
}

// terms gives what each source adds to the log-odds of the class that has the given sign.
func terms(c *detect.Calibrator, sources []source, sign float64) []float64 {
	all := make([]float64, len(sources))
	for j, s := range sources {
		all[j] = sign * c.Term(s.name, s.scores[:s.count]...)
	}
	return all
}

// logit is the log-odds of the class that has the given sign.
func logit(c *detect.Calibrator, sources []source, sign float64) float64 {
	return sign*c.Bias + floats.Sum(terms(c, sources, sign))
}
