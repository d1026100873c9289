package analyzers

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/figure"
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
const mostScores = 6

// offer adds scores that a calibration may use in the given form.
func (s source) offer(form detect.Form, scores ...float64) source {
	for _, score := range scores {
		s.scores[s.count], s.forms[s.count] = score, form
		s.count++
	}
	return s
}

// fromImage is a view's own scores of the image, with those that see its quiet cues. Every view is given these.
// Saved calibrators know a score by its place here, so a new one goes last.
func fromImage(raw *detect.Scores, own ...float64) source {
	s := source{name: "image"}.offer(detect.Hinged, own...)
	s = s.offer(detect.Hinged, raw.Probe[detect.Texture]).offer(detect.AsIs, raw.Motif[detect.Looks])
	return s.offer(detect.Hinged, raw.Extreme[detect.Image], raw.Extreme[detect.Texture])
}

// fromText is the same for the caption.
func fromText(raw *detect.Scores, own ...float64) source {
	s := source{name: "text"}.offer(detect.Hinged, own...)
	s = s.offer(detect.AsIs, raw.Motif[detect.Topics], raw.Motif[detect.Phrases])
	return s.offer(detect.Hinged, raw.Probe[detect.Spelling], raw.Extreme[detect.Text])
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

// damping keeps a gap small when there is little evidence on either side.
const damping = 2

// DampedGap compares evidence from the image with evidence from the text. Each argument is a term of the logit,
// signed toward the sample's class; what speaks against the class counts as nothing.
func DampedGap(image, text, cross float64) float64 {
	image, text, cross = max(0, image), max(0, text), max(0, cross)
	return (image - text) / (image + text + cross + damping)
}

// dampedShared is the evidence that cancels in DampedGap, on the same scale.
func dampedShared(image, text, cross float64) float64 {
	image, text, cross = max(0, image), max(0, text), max(0, cross)
	return min(image, text) / (image + text + cross + damping)
}

// inLogOdds puts the three terms of a DampedGap into words.
func inLogOdds(imageSource string, image float64, textSource string, text, cross float64) string {
	return fmt.Sprintf("%s add %s to the log-odds of its class, %s %s, and their match %s",
		imageSource, figure.Fixed(image, 1), textSource, figure.Fixed(text, 1), figure.Fixed(cross, 1))
}
