package metrics

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Interval is a 95% interval: its lower and its upper end.
type Interval [2]float64

// Proportion is the mean of values that lie between 0 and 1, with Wilson's interval.
//
// Rows of one group tend to agree, so they are worth fewer independent rows. The interval uses the number of rows
// that would give the variance seen between groups. Rows that lie in three groups or fewer count as those groups.
func Proportion(values []float64, groups []int) (float64, Interval) {
	if len(values) == 0 {
		return 0, Interval{0, 1}
	}
	mean, independent := ClusteredMean(values, groups)
	return mean, Wilson(mean, independent)
}

// Intervals gives the 95% intervals of accuracy and macro-F1, for samples that are worth some number of independent
// ones. The first is Wilson's, and the second comes from a Bayesian bootstrap. Both have a width when every sample is
// right, where resampling would only ever draw right ones.
func (c Confusion) Intervals(independent float64, rng *rand.Rand) (accuracy, macroF1 Interval) {
	if c.Total() == 0 {
		return Interval{0, 100}, Interval{0, 100}
	}
	ends := Wilson(c.Accuracy()/100, independent)
	accuracy = Interval{100 * ends[0], 100 * ends[1]}

	const draws = 2000
	weights := c.weights(independent)
	scores := make([]float64, draws)
	for i := range scores {
		scores[i] = meanF1(redraw(weights, rng))
	}
	slices.Sort(scores)
	low := stat.Quantile(0.025, stat.Empirical, scores, nil)
	high := stat.Quantile(0.975, stat.Empirical, scores, nil)
	return accuracy, Interval{min(low, c.MacroF1()), max(high, c.MacroF1())}
}

// weights scales the counts to the independent samples, and adds one right and one wrong sample, which stand for what
// a larger sample might show. These two are spread over the labels that were given, since a method such as always-MB
// can never give the others.
func (c Confusion) weights(independent float64) (weights [3][3]float64) {
	var used []int
	for given := range c {
		if c.given(given) > 0 {
			used = append(used, given)
		}
	}
	for _, given := range used {
		for gold := range c {
			added := 1 / float64(len(used))
			if gold != given {
				added /= 2
			}
			weights[gold][given] = float64(c[gold][given])*independent/float64(c.Total()) + added
		}
	}
	return weights
}

// redraw draws a table from the Dirichlet distribution with the given weights, up to a scale that F1 ignores.
func redraw(weights [3][3]float64, rng *rand.Rand) (drawn [3][3]float64) {
	for gold, row := range weights {
		for given, weight := range row {
			if weight > 0 {
				drawn[gold][given] = distuv.Gamma{Alpha: weight, Beta: 1, Src: rng}.Rand()
			}
		}
	}
	return drawn
}
