package baselines

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	maxDepth = 5
	minLeaf  = 5
)

// example is a row to learn from. Its weight makes all classes count the same.
type example struct {
	values []float64
	class  int
	weight float64
}

// node is a decision tree, split by Gini impurity.
type node struct {
	class        int // of a leaf
	field        int
	cut          float64
	below, above *node
}

func (n *node) predict(values []float64) int {
	for n.below != nil {
		if values[n.field] <= n.cut {
			n = n.below
		} else {
			n = n.above
		}
	}
	return n.class
}

// grow fits a tree on some fields. It reorders the examples.
func grow(examples []example, fields []int, classes, depth int) *node {
	total := make([]float64, classes)
	for _, e := range examples {
		total[e.class] += e.weight
	}
	n := &node{class: floats.MaxIdx(total)}
	if depth == maxDepth {
		return n
	}
	sortBy := func(field int) {
		slices.SortStableFunc(examples, func(a, b example) int { return cmp.Compare(a.values[field], b.values[field]) })
	}
	// Maximising this over the two sides minimises their weighted impurity.
	purity := func(w []float64) float64 { return floats.Dot(w, w) / floats.Sum(w) }
	best, at := purity(total)*(1+1e-9), 0
	for _, field := range fields {
		sortBy(field)
		below, above := make([]float64, classes), slices.Clone(total)
		for i, e := range examples[:max(0, len(examples)-minLeaf)] {
			below[e.class] += e.weight
			above[e.class] -= e.weight
			next := examples[i+1].values[field]
			if gain := purity(below) + purity(above); i+1 >= minLeaf && next > e.values[field] && gain > best {
				best, at, n.field, n.cut = gain, i+1, field, (e.values[field]+next)/2
			}
		}
	}
	if at > 0 {
		sortBy(n.field)
		n.below, n.above = grow(examples[:at], fields, classes, depth+1), grow(examples[at:], fields, classes, depth+1)
	}
	return n
}
