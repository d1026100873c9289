package balance

import (
	"context"
	"math"
	"slices"
)

// drawErrors allows for the many pairs of classes and the many scores in which random rows can differ.
const drawErrors = 3.5

// draw thins every class down to what all have in common, and gives nil unless the result is alike. Many classes have
// so many scores that no row has a close neighbour, and even the nearest leans toward its own class.
//
// A row is kept with the probability of the least likely class at its scores, over that of its own.
func (d Data) draw(ctx context.Context) ([]int, error) {
	logProbabilities, err := d.fitClasses(ctx)
	if err != nil {
		return nil, err
	}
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
	t := newTally(d)
	t.add(rows, 1)
	if fewest == 0 || !t.alike(drawErrors) {
		return nil, nil
	}
	return rows, nil
}
