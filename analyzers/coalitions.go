package analyzers

import "github.com/modality-bias-eval/modbias/analyzers/detect"

var detectorColumns = []Column{
	{"p_image", func(s *Scores) *float64 { return &s.PImage }},
	{"p_text", func(s *Scores) *float64 { return &s.PText }},
	{"p_both", func(s *Scores) *float64 { return &s.PBoth }},
	{"correct_image", func(s *Scores) *float64 { return &s.CorrectImage }},
	{"correct_text", func(s *Scores) *float64 { return &s.CorrectText }},
	{"correct_both", func(s *Scores) *float64 { return &s.CorrectBoth }},
}

// Values holds a number for each coalition of modalities: the image alone, the text alone, and both.
type Values struct{ Image, Text, Both float64 }

// Confident is the probability from which a detector counts as having solved a sample.
const Confident = 0.7

// Rivals lists the classes, other than a sample's own, of which the image or the text detector is confident, given
// their probabilities of every class.
func Rivals(p []Values, own int) []int {
	rivals := []int{}
	for class, v := range p {
		if class != own && max(v.Image, v.Text) >= Confident {
			rivals = append(rivals, class)
		}
	}
	return rivals
}

// Coalitions holds a problem's three detectors. Every run has them, whichever views it uses.
type Coalitions struct{ Image, Text, Both detect.Calibrator }

func wholePair(raw *detect.Scores) []source {
	return []source{fromImage(raw, raw.Probe[detect.Image]), fromText(raw, raw.Probe[detect.Text]), fromBoth(raw.Match)}
}

// FitCoalitions calibrates the three detectors.
func FitCoalitions(t Training) Coalitions {
	on := func(from, to int) detect.Calibrator {
		return calibrate(t, func(row int) []source { return wholePair(&t.Raw[row])[from:to] })
	}
	return Coalitions{Image: on(0, 1), Text: on(1, 2), Both: on(0, 3)}
}

// Probabilities gives each detector's probability of the class that has the given sign in the problem.
func (c *Coalitions) Probabilities(raw *detect.Scores, sign float64) Values {
	sources := wholePair(raw)
	return Values{
		Image: detect.Sigmoid(logit(&c.Image, sources[0:1], sign)),
		Text:  detect.Sigmoid(logit(&c.Text, sources[1:2], sign)),
		Both:  detect.Sigmoid(logit(&c.Both, sources, sign)),
	}
}

// tie is the difference below which two probabilities are equal.
const tie = 1e-6

// ScoreCorrect fills in whether each detector names the sample's class, given its probabilities of every class.
func ScoreCorrect(p []Values, class int, out *Scores) {
	var image, text, both []float64
	for _, v := range p {
		image, text, both = append(image, v.Image), append(text, v.Text), append(both, v.Both)
	}
	out.CorrectImage, out.CorrectText, out.CorrectBoth = Credit(image, class), Credit(text, class), Credit(both, class)
}
