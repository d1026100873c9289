package analyzers

// This file scores samples from the predictions of a user's own model.
//
// Its probabilities cannot be taken as they are. A model that tosses coins is sure of the right class half of the time,
// and a colder softmax makes any model look surer. So they are raw scores, and are calibrated as our own are.

import (
	"cmp"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
)

// Given holds a model's probability of each class for one sample: from the image alone, the text alone, and both.
// They are nil where it refused to answer.
type Given [3][]float64

// Credit is 1 if a model ranks the class first, 1/k if it cannot choose among k with that one, and else 0.
func Credit(p []float64, class int) float64 {
	if p == nil {
		return 0
	}
	tied := 0.0
	for _, other := range p {
		switch lead := other - p[class]; {
		case lead > 2*tie:
			return 0
		case lead >= -2*tie:
			tied++
		}
	}
	return 1 / tied
}

// ScoreGiven scores a sample. Accuracy and the paper's rule go by the model's own decisions, and the rest by its
// calibrated probabilities of the sample's class.
func ScoreGiven(given Given, calibrated Values, class int) (s Scores) {
	s.PImage, s.PText, s.PBoth = calibrated.Image, calibrated.Text, calibrated.Both
	s.CorrectImage, s.CorrectText, s.CorrectBoth = Credit(given[0], class), Credit(given[1], class), Credit(given[2], class)
	ScoreBenefit(&s)
	scorePaper(&s, Values{s.CorrectImage, s.CorrectText, s.CorrectBoth}, func(credit float64) bool { return credit == 1 })
	return s
}

// CalibrateGiven gives, by sample and then by class, the probability of that class against the others.
func CalibrateGiven(given []Given, class, group []int, classes int) [][]Values {
	all := make([][]Values, len(given))
	for i := range all {
		all[i] = make([]Values, classes)
	}
	for k := range classes {
		var p [3][]float64
		for condition := range p {
			p[condition] = calibrateGiven(given, condition, k, class, group, classes)
		}
		for i := range all {
			all[i][k] = Values{p[0][i], p[1][i], p[2][i]}
		}
	}
	return all
}

// calibrateGiven does so for one condition and class. A refusal says nothing, and so gets Even.
func calibrateGiven(given []Given, condition, asked int, class, group []int, classes int) []float64 {
	var answered []int
	floor, leadOf := smallest(given, condition)/2, make([]float64, len(given))
	for i := range given {
		if p := given[i][condition]; p != nil {
			answered = append(answered, i)
			leadOf[i] = lead(p[:classes], asked, floor)
		}
	}
	// In this order, sums round alike whatever the order of the rows.
	slices.SortFunc(answered, func(a, b int) int { return cmp.Or(cmp.Compare(leadOf[a], leadOf[b]), class[a]-class[b]) })
	var leads, signs []float64
	var groups []int
	for _, i := range answered {
		sign := -1.0
		if class[i] == asked {
			sign = 1
		}
		leads, signs, groups = append(leads, leadOf[i]), append(signs, sign), append(groups, group[i])
	}
	c := detect.Calibrate([]detect.CalibratorSource{{Inputs: []detect.CalibratorInput{{Values: leads}}}}, signs, groups)
	calibrated := slices.Repeat([]float64{Even}, len(given))
	for at, i := range answered {
		calibrated[i] = detect.Sigmoid(c.Logit(leads[at : at+1]))
	}
	return calibrated
}

// lead is how far a class's logit is ahead of the best other. A temperature only scales it, which calibration undoes.
// floor stands for a probability that was rounded to 0.
func lead(p []float64, class int, floor float64) float64 {
	rival := floor
	for k, v := range p {
		if k != class {
			rival = max(rival, v)
		}
	}
	return math.Log(max(p[class], floor)) - math.Log(rival)
}

// smallest is the least probability above 0 that a model gives under a condition.
func smallest(given []Given, condition int) float64 {
	least := 1.0
	for i := range given {
		for _, v := range given[i][condition] {
			if v > 0 {
				least = min(least, v)
			}
		}
	}
	return max(least, 1e-300)
}
