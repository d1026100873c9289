package detect

import (
	"context"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// This file finds small sets of rows that are alike in some respect: pictures with one logo, or captions on
// one topic. No class is used.
//
// A look is the best matches of a direction. Components are whitened first, so that a faint trait which few rows
// share counts as much as the subject of the picture.

const (
	components = 128  // the most that are whitened
	seeds      = 2000 // the most directions
	neighbours = 16   // a direction moves to the mean of this many best matches,
	moves      = 3    // this many times
	block      = 48   // directions that a core works on at a time
)

// sizes are how many distinct fit rows the looks of one direction hold.
var sizes = []int{16, 24, 36, 54, 81, 122}

// LookFinder is the looks of one embedding. It is plain data, and its zero value has none.
type LookFinder struct {
	Scale      []float32     // whitens the leading components
	Directions linalg.Matrix // among whitened rows
	// Thresholds has a row for each direction: the match that each of its looks asks for, the smallest look first.
	Thresholds linalg.Matrix
}

// fitLooks finds looks among rows, given their principal coordinates and each component's sum of squares.
func fitLooks(ctx context.Context, coordinates linalg.Matrix, scatter []float64) (LookFinder, error) {
	// Whitening as many components as there are rows would set all rows equally far apart.
	width := min(components, len(scatter), len(distinctLooks(coordinates))/2)
	l := LookFinder{Scale: make([]float32, width)}
	for j := range l.Scale {
		l.Scale[j] = float32(math.Sqrt(float64(coordinates.Rows) / scatter[j]))
	}

	// Copies of one picture count once, or they would fill a look by themselves.
	points := l.Whiten(coordinates)
	points = points.Pick(distinctLooks(points))
	usable := slices.DeleteFunc(slices.Clone(sizes), func(size int) bool { return 3*size > points.Rows })
	if len(usable) == 0 {
		return l, nil
	}

	l.Directions = points.Pick(evenlySpaced(points.Rows, seeds))
	l.Thresholds = linalg.NewMatrix(l.Directions.Rows, len(usable))
	err := parallel.For(ctx, (l.Directions.Rows+block-1)/block, func(k int) error {
		directions := l.Directions.Slice(k*block, (k+1)*block)
		for range moves {
			moveToNeighbours(directions, points)
		}
		setThresholds(l.Thresholds.Slice(k*block, (k+1)*block), linalg.Products(directions, points), usable)
		return nil
	})
	return l, err
}

func evenlySpaced(count, most int) []int {
	var picked []int
	step := (count + most - 1) / most
	for i := 0; i < count; i += step {
		picked = append(picked, i)
	}
	return picked
}

func moveToNeighbours(directions, points linalg.Matrix) {
	matches := linalg.Products(directions, points)
	for d := range directions.Rows {
		direction := directions.Row(d)
		clear(direction)
		for _, row := range largest(matches.Row(d), neighbours) {
			linalg.AddScaled(direction, 1, points.Row(row))
		}
		linalg.Normalise(direction)
	}
}

// setThresholds puts each threshold halfway between a look's last row and the next.
func setThresholds(thresholds, matches linalg.Matrix, sizes []int) {
	for d := range thresholds.Rows {
		match := matches.Row(d)
		best := largest(match, slices.Max(sizes)+1)
		for k, size := range sizes {
			thresholds.Row(d)[k] = (match[best[size-1]] + match[best[size]]) / 2
		}
	}
}

// Count is the number of looks.
func (l *LookFinder) Count() int { return len(l.Thresholds.Data) }

// Whiten turns principal coordinates into points of length 1, among which the directions lie.
func (l *LookFinder) Whiten(coordinates linalg.Matrix) linalg.Matrix {
	points := linalg.NewMatrix(coordinates.Rows, len(l.Scale))
	for i := range points.Rows {
		point := points.Row(i)
		for j, scale := range l.Scale {
			point[j] = scale * coordinates.Row(i)[j]
		}
		linalg.Normalise(point)
	}
	return points
}

// Of lists the looks that each sample has in any of its points, ascending. They are numbered from first on.
// starts is as pieces gives it.
func (l *LookFinder) Of(points linalg.Matrix, starts []int, first int) [][]int32 {
	found := make([][]int32, len(starts)-1)
	if l.Count() == 0 {
		return found
	}
	matches := linalg.Products(points, l.Directions)
	each := l.Thresholds.Cols
	for i := range found {
		best := matches.Row(starts[i])
		for piece := starts[i] + 1; piece < starts[i+1]; piece++ {
			for d, match := range matches.Row(piece) {
				best[d] = max(best[d], match)
			}
		}
		for d, match := range best {
			if match < l.Thresholds.Data[(d+1)*each-1] { // not even in the largest, as is usual
				continue
			}
			for k, threshold := range l.Thresholds.Row(d) {
				if match >= threshold {
					found[i] = append(found[i], int32(first+d*each+k))
				}
			}
		}
	}
	return found
}
