package metrics

import "math"

// Interval is a 95% interval: its lower and its upper end.
type Interval [2]float64

const z = 1.959963984540054

// Proportion is the mean of values that lie between 0 and 1, with Wilson's interval.
//
// Rows of one group tend to agree, so they are worth fewer independent rows. The interval uses the number of rows
// that would give the variance seen between groups, and never more than there are.
func Proportion(values []float64, groups []int) (float64, Interval) {
	if len(values) == 0 {
		return 0, Interval{0, 1}
	}
	n, p := float64(len(values)), 0.0
	for _, v := range values {
		p += v
	}
	p /= n

	var residuals []float64
	place := map[int]int{}
	for i, v := range values {
		at, seen := place[groups[i]]
		if !seen {
			at, place[groups[i]] = len(residuals), len(residuals)
			residuals = append(residuals, 0)
		}
		residuals[at] += v - p
	}
	variance := 0.0
	for _, r := range residuals {
		variance += r * r / (n * n)
	}
	if p == 0 || p == 1 { // no variance to go by: count each group once
		n = float64(len(residuals))
	} else {
		n = min(n, p*(1-p)/variance)
	}

	centre, scale := p+z*z/(2*n), 1+z*z/n
	reach := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return p, Interval{min(p, max(0, (centre-reach)/scale)), max(p, min(1, (centre+reach)/scale))}
}
