package detect

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// This file fits linear probes: ridge regressions from principal components to the class.
//
// A row is scored by the regression that never saw its group. That regression follows from the one on all rows by
// taking the group's rows out of two sums, so there are no folds and no seed.

const (
	// The penalties that are tried are the rows' mean squared length times 10^-1, 10^-0.5, and so on to 10^2.
	penalties = 7
	// The weights without a group of this many rows are kept, and not worked out again for each of its copies.
	large = 12
)

// Probe scores the rows that have no copy among the fit rows. The zero value scores 0.
type Probe struct {
	Weights []float64
}

// Score is larger for rows of the class in question.
func (p Probe) Score(coordinates []float32) float64 {
	score := 0.0
	for j, weight := range p.Weights {
		score += weight * float64(coordinates[j])
	}
	return score
}

// ProbeData is the fit rows of one embedding. All problems share it.
type ProbeData struct {
	X linalg.Matrix // each row's coordinates on the principal components
	// Scatter is the diagonal of Xᵀ × X. Principal components make the rest of it 0.
	Scatter []float64
}

// ProbeFit is what one problem needs, beside the ProbeData, to leave groups out.
type ProbeFit struct {
	In      []bool // by row: whether it has the class in question
	Count   int    // how many have
	Penalty float64
	// SumIn and SumAll add up the coordinates of the rows in the class, and those of all rows.
	SumIn, SumAll []float64
	Large         []Probe // by group: the probe without it, if it is large
}

// fitProbe returns the probe, its memory, and each row's score without its group. It takes the penalty at which those
// scores correlate best with the class.
func fitProbe(data ProbeData, partition Partition, in []bool) (Probe, ProbeFit, []float64) {
	sums := newMemory(data, in)
	candidates := make([]ProbeFit, penalties)
	scores := make([][]float64, penalties)
	inverses := make([][]float64, penalties)
	meanSquare := floats.Sum(data.Scatter) / float64(len(in))
	for k := range candidates {
		candidates[k] = sums
		candidates[k].Penalty = meanSquare * math.Pow(10, float64(k)/2-1)
		candidates[k].Large = make([]Probe, len(partition.Members))
		scores[k] = make([]float64, len(in))
		inverses[k] = inverseDiagonal(data.Scatter, candidates[k].Penalty)
	}

	for group, rows := range partition.Members {
		left := sums.leaveOut(data.absent(rows))
		if len(rows) == 1 {
			for k, inverse := range inverses {
				scores[k][rows[0]] = left.scoreLackingOne(data.X.Row(rows[0]), inverse)
			}
			continue
		}
		for k, candidate := range candidates {
			probe := left.solve(data.Scatter, candidate.Penalty)
			for _, row := range rows {
				scores[k][row] = probe.Score(data.X.Row(row))
			}
			if len(rows) >= large {
				candidate.Large[group] = probe
			}
		}
	}

	best := bestCorrelated(scores, in)
	memory := candidates[best]
	return memory.Lacking(data, AbsentRows{}), memory, scores[best]
}

func newMemory(data ProbeData, in []bool) ProbeFit {
	m := ProbeFit{In: in, SumIn: make([]float64, data.X.Cols), SumAll: make([]float64, data.X.Cols)}
	for row := range in {
		for j, x := range data.X.Row(row) {
			m.SumAll[j] += float64(x)
		}
		if in[row] {
			floats.Add(m.SumIn, widen(data.X.Row(row)))
			m.Count++
		}
	}
	return m
}

func bestCorrelated(scores [][]float64, in []bool) int {
	class := make([]float64, len(in))
	for row := range in {
		if in[row] {
			class[row] = 1
		}
	}
	merits := make([]float64, len(scores))
	for k, s := range scores {
		merits[k] = stat.Covariance(s, class, nil) / (stat.PopStdDev(s, nil) + 1e-12)
	}
	return floats.MaxIdx(merits)
}

// Score scores a row as if the given groups, each of which must be named once, had not been learned from. A copy of
// a fit row gets exactly that row's score.
func (m *ProbeFit) Score(coordinates []float32, data ProbeData, partition Partition, without []int) float64 {
	if len(without) == 1 && len(partition.Members[without[0]]) == 1 {
		return m.leaveOut(data.Absent(partition, without)).scoreLackingOne(coordinates, inverseDiagonal(data.Scatter, m.Penalty))
	}
	return m.Without(data, partition, without).Score(coordinates)
}

// Without returns the probe that never saw some groups, each of which must be named once.
func (m *ProbeFit) Without(data ProbeData, partition Partition, groups []int) Probe {
	if len(groups) == 1 && len(partition.Members[groups[0]]) >= large {
		return m.Large[groups[0]]
	}
	return m.Lacking(data, data.Absent(partition, groups))
}

// Lacking returns the probe that never saw some rows.
func (m *ProbeFit) Lacking(data ProbeData, absent AbsentRows) Probe {
	return m.leaveOut(absent).solve(data.Scatter, m.Penalty)
}

// AbsentRows is rows that are to be left out. All problems can share it.
type AbsentRows struct {
	rows []int
	x    [][]float64 // their coordinates
}

// Absent gathers the rows of some groups, each of which must be named once.
func (d ProbeData) Absent(partition Partition, without []int) AbsentRows {
	var rows []int
	for _, group := range without {
		rows = append(rows, partition.Members[group]...)
	}
	return d.absent(rows)
}

func (d ProbeData) absent(rows []int) AbsentRows {
	a := AbsentRows{rows, make([][]float64, len(rows))}
	for k, row := range rows {
		a.x[k] = widen(d.X.Row(row))
	}
	return a
}
