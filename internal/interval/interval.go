// Package interval says how sure a proportion is, when its rows come in groups that tend to agree.
package interval

import "math"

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

// Mean gives the mean of some values that lie between 0 and 1, and the number of independent rows that they are worth:
// those that would give the variance seen between the groups, and never more than there are.
func Mean(values []float64, groups []int) (mean, independent float64) {
	rows := float64(len(values))
	for _, v := range values {
		mean += v
	}
	mean /= rows

	var squaredSizes, variance float64
	for _, g := range byGroup(values, groups, mean) {
		squaredSizes += g.size * g.size
		variance += g.residual * g.residual / (rows * rows)
	}
	// If all rows of a group agreed, this is what they would be worth: the number of groups, where these are of one size.
	fewest := rows * rows / squaredSizes
	if mean == 0 || mean == 1 {
		return mean, fewest
	}
	perRow := mean * (1 - mean)
	worst := perRow / fewest
	variance = max(variance, min(worst, variance+worst*doubted/fewest))
	return mean, min(rows, perRow/variance)
}

type group struct{ size, residual float64 }

// byGroup lists the groups in order of appearance, so that sums over them round alike in every run.
func byGroup(values []float64, groups []int, mean float64) (all []group) {
	place := map[int]int{}
	for i, v := range values {
		at, seen := place[groups[i]]
		if !seen {
			at = len(all)
			place[groups[i]] = at
			all = append(all, group{})
		}
		all[at].size++
		all[at].residual += v - mean
	}
	return all
}
