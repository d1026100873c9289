package metrics

import (
	"math"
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

// z is the normal quantile of a 95% interval.
const z = 1.959963984540054

// Wilson is the 95% interval of a proportion p among n independent rows. It has a width at 0 and at 1 too.
func Wilson(p, n float64) [2]float64 {
	centre := p + z*z/(2*n)
	reach := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	low, high := (centre-reach)/scale, (centre+reach)/scale
	return [2]float64{min(p, max(0, low)), max(p, min(1, high))}
}

// doubted is how many groups are taken to be of the worst kind, in which all rows agree. A few groups can be alike by
// luck, and one alone shows no variance at all. Among hundreds of groups, these few change nothing.
const doubted = 3

// ClusteredMean gives the mean of some values that lie between 0 and 1, and the number of independent rows that they are worth:
// those that would give the variance seen between the groups, and never more than there are.
func ClusteredMean(values []float64, groups []int) (mean, independent float64) {
	return WeightedClusteredMean(values, equal(len(values)), groups)
}

// WeightedClusteredMean is ClusteredMean for rows that count unequally. They are never worth more than their EffectiveSize.
func WeightedClusteredMean(values, weights []float64, groups []int) (mean, independent float64) {
	mean = weightedMean(values, weights)
	return mean, worth(byGroup(values, weights, groups, mean), mean*(1-mean), EffectiveSize(weights))
}

// EffectiveSize is Kish's effective sample size: the number of equal rows whose mean is as sure as that of weighted ones.
func EffectiveSize(weights []float64) float64 {
	var sum, squares float64
	for _, w := range weights {
		sum += w
		squares += w * w
	}
	return sum * sum / squares
}

// PairedDifference gives the difference between two proportions of the same rows, and its 95% interval. Each row's change is
// 1 if it counts only in the first, -1 if only in the second, and else 0.
//
// The interval is Bonett and Price's (2012), on the number of independent rows that the groups are worth. It adds one
// row of each change, and so has a width even if no row has changed.
func PairedDifference(changes []float64, groups []int) (difference float64, ends [2]float64) {
	return WeightedPairedDifference(changes, equal(len(changes)), groups)
}

// WeightedPairedDifference is PairedDifference for rows that count unequally.
func WeightedPairedDifference(changes, weights []float64, groups []int) (difference float64, ends [2]float64) {
	var rows, up, down float64
	for i, change := range changes {
		rows += weights[i]
		up += weights[i] * max(0, change)
		down += weights[i] * max(0, -change)
	}
	difference = (up - down) / rows
	perRow := (up+down)/rows - difference*difference
	n := worth(byGroup(changes, weights, groups, difference), perRow, EffectiveSize(weights))

	up = (n*up/rows + 1) / (n + 2)
	down = (n*down/rows + 1) / (n + 2)
	centre := up - down
	reach := z * math.Sqrt((up+down-centre*centre)/(n+2))
	return difference, [2]float64{max(-1, centre-reach), min(1, centre+reach)}
}

func equal(n int) []float64 { return slices.Repeat([]float64{1}, n) }

func weightedMean(values, weights []float64) float64 {
	var sum, total float64
	for i, v := range values {
		sum += weights[i] * v
		total += weights[i]
	}
	return sum / total
}

// worth is the number of independent rows, each of the variance perRow, whose mean is as sure as that of the groups.
func worth(groups []group, perRow, most float64) float64 {
	var total, squaredSizes, variance float64
	for _, g := range groups {
		total += g.size
	}
	for _, g := range groups {
		squaredSizes += g.size * g.size
		variance += g.residual * g.residual / (total * total)
	}
	// If all rows of a group agreed, this is what they would be worth: the number of groups, where these are of one size.
	fewest := total * total / squaredSizes
	if perRow <= 0 {
		return fewest
	}
	worst := perRow / fewest
	variance = max(variance, min(worst, variance+worst*doubted/fewest))
	return min(most, perRow/variance)
}

type group struct{ size, residual float64 }

// byGroup lists the groups in order of appearance, so that sums over them round alike in every run.
func byGroup(values, weights []float64, groups []int, mean float64) (all []group) {
	place := map[int]int{}
	for i, v := range values {
		at, seen := place[groups[i]]
		if !seen {
			at = len(all)
			place[groups[i]] = at
			all = append(all, group{})
		}
		all[at].size += weights[i]
		all[at].residual += weights[i] * (v - mean)
	}
	return all
}
