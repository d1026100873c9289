package detect

import "slices"

// Copies of one picture or caption are one piece of evidence, so
// a group counts as one row, and is left out of a fit as a whole.

// Partition divides rows into groups, which it numbers from 0 in the order of the caller's ids.
type Partition struct {
	IDs     []int   // by group, ascending
	Of      []int   // by row: its group
	Members [][]int // by group: its rows, ascending
}

// NewPartition puts the rows with equal ids together.
func NewPartition(ids []int) Partition {
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	p := Partition{IDs: distinct, Of: make([]int, len(ids)), Members: make([][]int, len(distinct))}
	for row, id := range ids {
		group, _ := slices.BinarySearch(distinct, id)
		p.Of[row] = group
		p.Members[group] = append(p.Members[group], row)
	}
	return p
}

// Shares gives each row an equal part of its group's weight of 1.
func (p Partition) Shares() []float64 {
	shares := make([]float64, len(p.Of))
	for row, group := range p.Of {
		shares[row] = 1 / float64(len(p.Members[group]))
	}
	return shares
}

// Find returns the groups that have the given ids, ascending and each once. It skips an id that no row has.
func (p Partition) Find(ids []int) []int {
	var found []int
	for _, id := range ids {
		if group, known := slices.BinarySearch(p.IDs, id); known {
			found = append(found, group)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
