// Package balance makes classes alike in some scores, by choosing rows or by weighting them. A detector that knows
// only those scores is then left with chance.
//
// Choosing the rows that a detector gets wrong would not do that: among those, its opposite is always right.
package balance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Row is a sample, as far as balance goes.
type Row struct {
	Class   int
	Scores  []float64
	Carries []int // its named shortcuts
}

// Data is some rows, with at least one of each class. Their order settles ties, and should be a random one.
type Data struct {
	Rows               []Row
	Classes, Shortcuts int
}

// standardised gives each score a mean of 0 and a standard deviation of 1, and leaves out those that never vary.
func (d Data) standardised() Data {
	rows := slices.Clone(d.Rows)
	for i := range rows {
		rows[i].Scores = make([]float64, 0, len(rows[i].Scores))
	}
	for k := range d.Rows[0].Scores {
		values := d.column(k)
		mean, deviation := stat.PopMeanStdDev(values, nil)
		if deviation < 1e-6 {
			continue
		}
		for i, v := range values {
			rows[i].Scores = append(rows[i].Scores, (v-mean)/deviation)
		}
	}
	d.Rows = rows
	return d
}

func (d Data) column(k int) []float64 {
	values := make([]float64, len(d.Rows))
	for i := range values {
		values[i] = d.Rows[i].Scores[k]
	}
	return values
}

func (d Data) scores() int { return len(d.Rows[0].Scores) }

// byClass lists the rows of each class.
func (d Data) byClass() [][]int {
	rows := make([][]int, d.Classes)
	for i, row := range d.Rows {
		rows[row.Class] = append(rows[row.Class], i)
	}
	return rows
}

// Imbalance is the largest difference between two classes' weighted means of a score, in standard deviations within
// the classes. Every class must have some weight.
func (d Data) Imbalance(weights []float64) float64 {
	d = d.standardised()
	m := newMoments(d)
	for i := range d.Rows {
		m.add(&d.Rows[i], weights[i])
	}
	return m.imbalance()
}

// Tolerance is the imbalance up to which classes of n rows each count as alike. It is the tenth of a standard
// deviation that is usual in matched studies or, for few rows, some standard errors of two random samples' difference.
func Tolerance(n, errors float64) float64 { return max(0.1, errors*math.Sqrt(2/n)) }

// moments holds the sums from which the imbalance of a growing set of rows follows.
type moments struct {
	weight  []float64   // by class
	sums    [][]float64 // by score, and then by class
	squares []float64   // by score
}

func newMoments(d Data) *moments {
	m := &moments{weight: make([]float64, d.Classes), squares: make([]float64, d.scores())}
	for range d.scores() {
		m.sums = append(m.sums, make([]float64, d.Classes))
	}
	return m
}

func (m *moments) add(row *Row, weight float64) {
	m.weight[row.Class] += weight
	for k, score := range row.Scores {
		m.sums[k][row.Class] += weight * score
		m.squares[k] += weight * score * score
	}
}

// leastDeviation keeps a score that hardly varies among the chosen rows from making its last digits count.
const leastDeviation = 0.1

func (m *moments) imbalance() (largest float64) {
	means := make([]float64, len(m.weight))
	for k, sums := range m.sums {
		floats.DivTo(means, sums, m.weight)
		variance := (m.squares[k] - floats.Dot(means, sums)) / floats.Sum(m.weight)
		deviation := math.Sqrt(max(variance, leastDeviation*leastDeviation))
		largest = max(largest, (floats.Max(means)-floats.Min(means))/deviation)
	}
	return largest
}
