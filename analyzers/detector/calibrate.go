package detector

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// gate is the t statistic, over groups, that a score must reach to get any weight. Below it a detector says 50%,
// so noise is not called bias.
const gate = 3

// Calibration turns raw scores into terms of a logit.
type Calibration struct {
	centre, weight []float64 // for each score
	Bias           float64
}

// Calibrate fits a logistic regression, in which groups and classes count equally and no weight is negative.
// scores gives row i's out-of-fold scores.
func Calibrate(task Task, scores func(i int) []float64) *Calibration {
	weights, member, groups := balance(task)
	var columns [][]float64
	for i := range task.Sign {
		for j, v := range scores(i) {
			if i == 0 {
				columns = append(columns, make([]float64, len(task.Sign)))
			}
			columns[j][i] = v
		}
	}

	c := &Calibration{centre: make([]float64, len(columns)), weight: make([]float64, len(columns))}
	regression := logistic{sign: task.Sign, weights: weights}
	var admitted []int
	for j, column := range columns {
		mean, deviation := stat.PopMeanStdDev(column, weights)
		if math.IsNaN(deviation) { // rounding can make a constant's variance negative
			deviation = 0
		}
		byGroup := make([]float64, groups)
		for i := range column {
			column[i] = (column[i] - mean) / (deviation + 1e-9)
			byGroup[member[i]] += weights[i] * task.Sign[i] * column[i]
		}
		effect, spread := stat.MeanStdDev(byGroup, nil)
		t := effect / (spread + 1e-12) * math.Sqrt(float64(groups))
		if t >= gate {
			c.centre[j] = mean
			c.weight[j] = 1 / (deviation + 1e-9)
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
		c.weight[j] *= fitted[k+1]
	}
	return c
}

// balance weighs rows so that each group counts the same within a class, and each class half.
// It also renumbers the task's groups from 0.
func balance(task Task) (weights []float64, member []int, groups int) {
	numbers, sizes := map[int]int{}, map[int]float64{}
	for _, g := range task.Group {
		sizes[g]++
		if sizes[g] == 1 {
			numbers[g] = len(numbers)
		}
	}
	perClass := map[float64]float64{}
	for i, g := range task.Group {
		perClass[task.Sign[i]] += 1 / sizes[g]
	}
	weights, member = make([]float64, len(task.Group)), make([]int, len(task.Group))
	for i, g := range task.Group {
		weights[i] = float64(len(weights)) / 2 / sizes[g] / perClass[task.Sign[i]]
		member[i] = numbers[g]
	}
	return weights, member, len(numbers)
}

// Term is what the j-th score adds to the logit. It is 0 for an average sample.
func (c *Calibration) Term(j int, score float64) float64 { return c.weight[j] * (score - c.centre[j]) }

// Logit is the log-odds of the class in question.
func (c *Calibration) Logit(scores ...float64) float64 {
	logit := c.Bias
	for j, score := range scores {
		logit += c.Term(j, score)
	}
	return logit
}
