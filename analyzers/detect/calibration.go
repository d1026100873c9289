package detect

// This file turns raw scores into the terms of a logit, by a logistic regression that may bend.
//
// A rare cue moves a few rows far out on a score and leaves the others alone, and a straight line would average it
// away. So a score is offered as a line and as hinges on its tails. Columns enter one by one while each is clearly
// worth it, and a detector that knows nothing says 50%.

// Form is how a score is offered.
type Form uint8

// The forms.
const (
	Hinged Form = iota // as a line, and as hinges at 1 and 2 robust standard deviations
	Line               // as a line alone
	AsIs               // as Hinged, but unscaled, for a score that is in log odds already
)

// CalibratorInput is one raw score of every fit row.
type CalibratorInput struct {
	Values []float64
	Form   Form
}

// CalibratorSource is the scores whose terms are added up under one name, such as those of the image.
type CalibratorSource struct {
	Name   string
	Inputs []CalibratorInput
}

// Calibrator is plain data. Its zero value says 50%.
type Calibrator struct {
	Sources []string           // their names
	Columns []CalibratorColumn // in the order in which they entered
	Bias    float64
}

// Term is what a source adds to the logit, given a row's raw scores in the order of that source's inputs.
// It is 0 for the typical row, and for a source that the calibration does not have.
func (c *Calibrator) Term(source string, scores ...float64) float64 {
	term := 0.0
	for _, column := range c.Columns {
		if c.Sources[column.Source] == source {
			term += column.Weight * column.at(scores[column.Input])
		}
	}
	return term
}

// Logit is the log odds of the class in question, given a row's raw scores by source and then by input.
func (c *Calibrator) Logit(scores ...[]float64) float64 {
	logit := c.Bias
	for _, column := range c.Columns {
		logit += column.Weight * column.at(scores[column.Source][column.Input])
	}
	return logit
}
