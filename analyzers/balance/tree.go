package balance

import (
	"cmp"
	"math"
	"slices"
)

// tree is a k-d tree that finds the row whose scores are nearest to a point. Unlike gonum's, it lets rows be removed.
type tree struct {
	all    []Row
	root   *node
	leafOf map[int]*node
}

type node struct {
	low, high []float64 // the corners of a box around its rows
	left      int       // how many of its rows are still there
	parent    *node
	halves    []*node // nil in a leaf
	rows      []int   // of a leaf
}

const leafSize = 16

func newTree(all []Row, rows []int) *tree {
	t := &tree{all: all, leafOf: make(map[int]*node, len(rows))}
	t.root = t.grow(slices.Clone(rows), nil)
	return t
}

func (t *tree) grow(rows []int, parent *node) *node {
	first := t.all[rows[0]].Scores
	n := &node{low: slices.Clone(first), high: slices.Clone(first), left: len(rows), parent: parent}
	for _, row := range rows {
		for k, score := range t.all[row].Scores {
			n.low[k] = min(n.low[k], score)
			n.high[k] = max(n.high[k], score)
		}
	}
	if len(rows) <= leafSize {
		n.rows = rows
		for _, row := range rows {
			t.leafOf[row] = n
		}
		return n
	}

	widest, width := 0, 0.0
	for k := range first {
		if n.high[k]-n.low[k] > width {
			widest, width = k, n.high[k]-n.low[k]
		}
	}
	if width > 0 {
		slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(t.all[a].Scores[widest], t.all[b].Scores[widest]), a-b) })
	}
	half := len(rows) / 2
	n.halves = []*node{t.grow(rows[:half], n), t.grow(rows[half:], n)}
	return n
}

func (t *tree) remove(row int) {
	leaf := t.leafOf[row]
	leaf.rows = slices.DeleteFunc(leaf.rows, func(other int) bool { return other == row })
	for n := leaf; n != nil; n = n.parent {
		n.left--
	}
}

// mostLeaves ends a search early. Few scores never need as many, but with the dozen scores of six classes an exact
// search visits much of the tree. A row that is only nearly the nearest costs some matches, and no balance.
const mostLeaves = 40

// nearest gives -1 if it finds no row that is closer than reach.
func (t *tree) nearest(point []float64, reach float64) (row int, distance float64) {
	row = -1
	least := reach * reach // all distances are squared until the end
	leaves := 0
	var visit func(n *node, toBox float64)
	visit = func(n *node, toBox float64) {
		// A box that is only as near is passed over too, or thousands of rows with one score would all be looked at.
		if n.left == 0 || toBox >= least || leaves == mostLeaves {
			return
		}
		for _, candidate := range n.rows {
			if apart := squaredDistance(point, t.all[candidate].Scores); apart < least {
				row, least = candidate, apart
			}
		}
		if n.halves == nil {
			leaves++
			return
		}
		toHalf := [2]float64{n.halves[0].squaredDistance(point), n.halves[1].squaredDistance(point)}
		nearer := 0
		if toHalf[1] < toHalf[0] {
			nearer = 1
		}
		visit(n.halves[nearer], toHalf[nearer])
		visit(n.halves[1-nearer], toHalf[1-nearer])
	}
	visit(t.root, 0)
	return row, math.Sqrt(least)
}

func squaredDistance(a, b []float64) (sum float64) {
	for k, v := range a {
		sum += (v - b[k]) * (v - b[k])
	}
	return sum
}

func (n *node) squaredDistance(point []float64) (sum float64) {
	for k, v := range point {
		outside := max(0, n.low[k]-v, v-n.high[k])
		sum += outside * outside
	}
	return sum
}
