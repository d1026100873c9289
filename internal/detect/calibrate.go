package detect

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// gate is the t statistic, over groups, that a score must reach to get any weight. Below it a detector says 50%,
// so noise is not called bias.
const gate = 3

// Calibration turns raw scores into terms of a logit.
type Calibration struct {
	Centre, Weight []float64 // for each score
	Bias           float64
}

// Calibrate fits a logistic regression, in which groups and classes count equally and no weight is negative.
// scores gives row i's out-of-fold scores.
func Calibrate(problem Problem, scores func(i int) []float64) *Calibration {
	weights, member, groups := balance(problem)
	var columns [][]float64
	for i := range problem.Sign {
		for j, v := range scores(i) {
			if i == 0 {
				columns = append(columns, make([]float64, len(problem.Sign)))
			}
			columns[j][i] = v
		}
	}

	c := &Calibration{Centre: make([]float64, len(columns)), Weight: make([]float64, len(columns))}
	regression := logistic{sign: problem.Sign, weights: weights}
	var admitted []int
	for j, column := range columns {
		mean, deviation := stat.PopMeanStdDev(column, weights)
		if math.IsNaN(deviation) { // rounding can make a constant's variance negative
			deviation = 0
		}
		byGroup := make([]float64, groups)
		for i := range column {
			column[i] = (column[i] - mean) / (deviation + 1e-9)
			byGroup[member[i]] += weights[i] * problem.Sign[i] * column[i]
		}
		effect, spread := stat.MeanStdDev(byGroup, nil)
		t := effect / (spread + 1e-12) * math.Sqrt(float64(groups))
		if t >= gate {
			c.Centre[j] = mean
			c.Weight[j] = 1 / (deviation + 1e-9)
			admitted = append(admitted, j)
			regression.columns = append(regression.columns, column)
		}
	}
	if admitted == nil {
		return c
	}
	fitted := regression.fit()
	c.Bias = fitted[0]
	for k, j := range admitted {
		c.Weight[j] *= fitted[k+1]
	}
	return c
}

// balance weighs rows so that each group counts the same within a class, and each class half.
// It also renumbers the problem's groups from 0.
func balance(problem Problem) (weights []float64, member []int, groups int) {
	numbers, sizes := map[int]int{}, map[int]float64{}
	for _, g := range problem.Group {
		sizes[g]++
		if sizes[g] == 1 {
			numbers[g] = len(numbers)
		}
	}
	perClass := map[float64]float64{}
	for i, g := range problem.Group {
		perClass[problem.Sign[i]] += 1 / sizes[g]
	}
	weights, member = make([]float64, len(problem.Group)), make([]int, len(problem.Group))
	for i, g := range problem.Group {
		weights[i] = float64(len(weights)) / 2 / sizes[g] / perClass[problem.Sign[i]]
		member[i] = numbers[g]
	}
	return weights, member, len(numbers)
}

// Term is what the j-th score adds to the logit. It is 0 for an average sample.
func (c *Calibration) Term(j int, score float64) float64 { return c.Weight[j] * (score - c.Centre[j]) }

// Logit is the log-odds of the class in question.
func (c *Calibration) Logit(scores ...float64) float64 {
	logit := c.Bias
	for j, score := range scores {
		logit += c.Term(j, score)
	}
	return logit
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }
