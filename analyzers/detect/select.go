package detect

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// gate is how far a column must lower the deviance. Left-out scores depend on each other, so it is higher than
	// a table of χ² suggests.
	gate = 24.0
	// lineGate takes its place for a further line of a source that has one. The source is then known to tell the class
	// in all rows, so no bias can be invented, and two half-good scores make a better one.
	lineGate = 8.0
	// handicap is the deviance that a column which moves every row must be ahead by. In small data, luck can put a line
	// ahead of the hinge that fits a rare cue, and the line would give all the other rows evidence.
	handicap    = 8.0
	mostColumns = 8
	// shortlist is how many candidates are fitted in a round, of those that a cheap estimate finds best.
	shortlist = 10
)

// problem is the fit rows' classes and weights.
type problem struct {
	sign, weight []float64
	partition    Partition
}

// Calibrate calibrates the sources. sign is +1 for a row of the class in question and -1 for any other, and group holds
// any id. Groups count equally, and so do the two sides.
func Calibrate(sources []CalibratorSource, sign []float64, group []int) Calibrator {
	var c Calibrator
	for _, source := range sources {
		c.Sources = append(c.Sources, source.Name)
	}
	if !slices.Contains(sign, 1) || !slices.Contains(sign, -1) {
		return c
	}

	p := newProblem(sign, group)
	left := candidates(sources, p.weight)
	current := p.evaluate(nil, []float64{0}) // the sides weigh the same, so the best bias is exactly 0
	for len(c.Columns) < mostColumns {
		best, next := p.bestAddition(current, left)
		if next == nil {
			break
		}
		current = next
		entered := left[best].CalibratorColumn
		c.Columns = append(c.Columns, entered)
		left = slices.Delete(left, best, best+1)
		for k, other := range left {
			if other.Source == entered.Source && other.Knot == 0 && entered.Knot == 0 {
				left[k].gate = lineGate
			}
		}
	}

	c.Bias = current.parameters[0]
	for k := range c.Columns {
		c.Columns[k].Weight = current.parameters[k+1]
	}
	return c
}

// newProblem weighs the two sides equally, and as no more rows than they are worth: the rarer side limits what
// can be known.
func newProblem(sign []float64, group []int) *problem {
	partition := NewPartition(group)
	weight := partition.Shares()
	meanSign := stat.Mean(sign, weight)
	for i := range weight {
		weight[i] *= 1 - sign[i]*meanSign // twice the other side's share of the groups
	}
	return &problem{sign: sign, weight: weight, partition: partition}
}

// bestAddition returns the candidate that lowers the loss most of those that pass the gate, and the regression with
// it. That is nil if none passes.
func (p *problem) bestAddition(current *regression, left []candidate) (best int, next *regression) {
	most := math.Inf(-1)
	for _, h := range p.hopefuls(current, left) {
		fitted := p.minimise(append(slices.Clip(current.columns), left[h.index].values), current.parameters)
		gain := 2 * (current.loss - fitted.loss)
		merit := gain - handicap*left[h.index].reach()
		if gain*h.precision >= left[h.index].gate && merit > most {
			best, next, most = h.index, fitted, merit
		}
	}
	return best, next
}

// hopeful is a candidate that may pass the gate.
type hopeful struct {
	index           int
	gain, precision float64
}

// hopefuls shortlists candidates by Rao's score statistic, which estimates the fall in deviance without a fit.
// It can fall short by half or so, which the bar allows for.
func (p *problem) hopefuls(current *regression, left []candidate) []hopeful {
	var found []hopeful
	for k, c := range left {
		h := hopeful{index: k, gain: current.scoreStatistic(c.values), precision: p.precision(current, c.values)}
		if h.gain*h.precision >= c.gate/4 {
			found = append(found, h)
		}
	}
	slices.SortStableFunc(found, func(a, b hopeful) int { return cmp.Compare(b.gain, a.gain) })
	return found[:min(len(found), shortlist)]
}

// precision is how much more a group tells about a column than one row does. Copies tell no more than one row,
// but rows that are paired by design, such as one picture with a true and a false caption, do.
func (p *problem) precision(current *regression, column []float64) float64 {
	mean := floats.Dot(column, p.weight) / floats.Sum(p.weight)
	var apart, together float64
	for _, rows := range p.partition.Members {
		sum := 0.0
		for _, i := range rows {
			pull := current.pull[i] * (column[i] - mean)
			apart += pull * pull * float64(len(rows))
			sum += pull
		}
		together += sum * sum
	}
	return (apart + 1e-12) / (together + 1e-12)
}
