package balance

import (
	"context"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/baselines"
)

// drawErrors allows for the many pairs of classes and the many scores in which random rows can differ.
const drawErrors = 3.5

// draw thins every class down to what all have in common, and gives nil unless the result is alike. Many classes have
// so many scores that no row has a close neighbour, and even the nearest leans toward its own class.
//
// A row is kept with the probability of the least likely class at its scores, over that of its own.
func (d Data) draw(ctx context.Context) (rows []int, err error) {
	// A model only grows surer as it is fitted. So where a few steps leave a class without a row, so would all.
	const firstLook = 20
	for _, steps := range []int{firstLook, baselines.Converge} {
		logProbabilities, err := d.fitClasses(ctx, steps)
		if err != nil {
			return nil, err
		}
		if rows = d.thin(logProbabilities); rows == nil {
			return nil, nil
		}
	}
	t := newTally(d)
	t.add(rows, 1)
	if !t.alike(drawErrors, 1) {
		return nil, nil
	}
	return rows, nil
}

// thin gives equally many rows of each class.
func (d Data) thin(logProbabilities func(row int) []float64) []int {
	drawn, fewest := make([][]int, d.Classes), len(d.Rows)
	for class, rows := range d.byClass() {
		owed := 0.0 // the rows are in a random order, so adding up their chances is a draw
		for _, row := range rows {
			logP := logProbabilities(row)
			owed += math.Exp(slices.Min(logP) - logP[class])
			if owed >= 1 {
				drawn[class] = append(drawn[class], row)
				owed--
			}
		}
		fewest = min(fewest, len(drawn[class]))
	}
	var rows []int
	for _, ofClass := range drawn {
		rows = append(rows, ofClass[:fewest]...)
	}
	return rows
}
