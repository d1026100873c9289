package detect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// knots are where hinges bend, in robust standard deviations from the median.
var knots = []float64{1, 2}

// CalibratorColumn is one way to offer a score: its tails beyond a knot. Both tails beyond 0 make a straight line.
type CalibratorColumn struct {
	Source, Input  int
	Centre, Spread float64
	Knot           float64
	Upper, Lower   bool
	Weight         float64 // never negative: a higher score never speaks against the class
}

func (c CalibratorColumn) at(score float64) float64 {
	z := (score - c.Centre) / c.Spread
	switch {
	case c.Upper && z > c.Knot:
		return z - c.Knot
	case c.Lower && z < -c.Knot:
		return z + c.Knot
	}
	return 0
}

// candidate is a column with its value for every fit row.
type candidate struct {
	CalibratorColumn
	values []float64
	gate   float64
}

// reach is the share of rows that the column moves.
func (c *candidate) reach() float64 {
	return float64(floats.Count(func(v float64) bool { return v != 0 }, c.values)) / float64(len(c.values))
}

func candidates(sources []CalibratorSource, weight []float64) []candidate {
	var all []candidate
	for s, source := range sources {
		for k, input := range source.Inputs {
			for _, column := range input.columns(weight) {
				column.Source, column.Input = s, k
				values := make([]float64, len(input.Values))
				for i, score := range input.Values {
					values[i] = column.at(score)
				}
				all = append(all, candidate{column, values, gate})
			}
		}
	}
	return all
}

func (in CalibratorInput) columns(weight []float64) []CalibratorColumn {
	centre, spread := robustScale(in.Values, weight)
	if in.Form == AsIs {
		return withHinges(centre, 1)
	}
	if spread < 1e-9 { // the score is the same for all rows
		return nil
	}
	if in.Form == Line {
		return withHinges(centre, spread)[:1]
	}
	return withHinges(centre, spread)
}

// withHinges lists the line, and then the hinges.
func withHinges(centre, spread float64) []CalibratorColumn {
	column := func(knot float64, upper, lower bool) CalibratorColumn {
		return CalibratorColumn{Centre: centre, Spread: spread, Knot: knot, Upper: upper, Lower: lower}
	}
	columns := []CalibratorColumn{column(0, true, true)}
	for _, knot := range knots {
		columns = append(columns, column(knot, true, false), column(knot, false, true), column(knot, true, true))
	}
	return columns
}

// robustScale returns the median, and a standard deviation that the tails cannot widen. The factors make either
// measure of spread equal to the standard deviation of normal values.
//
// The two sides weigh the same. Otherwise a cue that most of the larger side has would be typical, and no evidence.
func robustScale(values, weight []float64) (centre, spread float64) {
	centre = median(values, weight)
	distances := make([]float64, len(values))
	for i, v := range values {
		distances[i] = math.Abs(v - centre)
	}
	typical, mean := median(distances, weight), stat.Mean(distances, weight)
	if typical < 1e-3*mean { // most rows have one score, as when they share a placeholder
		return centre, 1.2533 * mean
	}
	return centre, 1.4826 * typical
}

// median lies halfway between two values if the weight divides evenly there, as it does where a score parts the sides.
func median(values, weight []float64) float64 {
	const rounding = 1e-9
	values, weight = slices.Clone(values), slices.Clone(weight)
	stat.SortWeighted(values, weight)
	return (stat.Quantile(0.5-rounding, stat.Empirical, values, weight) + stat.Quantile(0.5+rounding, stat.Empirical, values, weight)) / 2
}
