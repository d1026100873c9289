package scoring

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
)

// opinion is what one fit or refit says of a row: the detectors of every class, and the views of its own.
type opinion struct {
	byClass []analyzers.Values
	scores  analyzers.Scores
}

// judge turns a row's raw scores into an opinion. Both they and the calibrators are by problem. shown has what is the
// same in every problem.
func judge(calibrators []Calibrators, classes, class int, shown analyzers.Sample, raw []detect.Scores) opinion {
	o := opinion{byClass: make([]analyzers.Values, classes)}
	for other := range o.byClass {
		k, sign := detect.ProblemOf(other, classes)
		o.byClass[other] = calibrators[k].Coalitions.Probabilities(&raw[k], sign)
	}
	k, sign := detect.ProblemOf(class, classes)
	own := &calibrators[k]
	o.setOwn(class)
	shown.Raw, shown.Sign, shown.Coalitions = &raw[k], sign, &own.Coalitions
	for _, scorer := range own.Scorers {
		scorer.Score(shown, &o.scores)
	}
	return o
}

func (o *opinion) setOwn(class int) {
	own := o.byClass[class]
	o.scores.PImage, o.scores.PText, o.scores.PBoth = own.Image, own.Text, own.Both
}

// trimmed is how many opinions at either end are left out of a mean, which would follow a refit that is wildly sure.
const trimmed = 2

// average is the first of some opinions, with the mean evidence of them all. Which scores a calibration takes, and
// where it bends, is partly luck, and that evens out.
func (d *Detectors) average(all []opinion, class int, views analyzers.ViewSet) opinion {
	values := make([]float64, len(all))
	mean := func(of func(*opinion) float64) float64 {
		for i := range all {
			values[i] = of(&all[i])
		}
		slices.Sort(values)
		return stat.Mean(values[trimmed:len(values)-trimmed], nil)
	}
	pooled := opinion{make([]analyzers.Values, len(all[0].byClass)), all[0].scores}
	for other := range pooled.byClass {
		k, _ := detect.ProblemOf(other, d.Classes)
		c := &d.Judges[k].Coalitions
		pooled.byClass[other] = analyzers.Values{
			Image: ifLearned(&c.Image, mean(func(o *opinion) float64 { return o.byClass[other].Image })),
			Text:  ifLearned(&c.Text, mean(func(o *opinion) float64 { return o.byClass[other].Text })),
			Both:  ifLearned(&c.Both, mean(func(o *opinion) float64 { return o.byClass[other].Both })),
		}
	}
	pooled.setOwn(class)
	var middle analyzers.Scores
	for _, c := range views.Columns() {
		*c.Of(&middle) = mean(func(o *opinion) float64 { return *c.Of(&o.scores) })
	}
	for _, view := range views {
		if view.Average != nil {
			view.Average(&pooled.scores, &middle)
		}
	}
	return pooled
}

// ifLearned keeps a detector that has found nothing at chance. One refit in ten may find something by luck, and that
// would decide every answer.
func ifLearned(c *detect.Calibrator, p float64) float64 {
	if len(c.Columns) == 0 {
		return analyzers.Even
	}
	return p
}
