package store

import "os"

// place is where a record's body lies.
type place struct {
	segment     *os.File
	offset      int64
	length, sum uint32
}

// index finds records by their hash. Nearly all have one copy, so further ones are kept apart, which saves memory.
type index struct {
	first  map[Hash]place
	spares map[Hash][]place
}

func newIndex() index { return index{map[Hash]place{}, map[Hash][]place{}} }

func (x index) add(hash Hash, p place) {
	if _, seen := x.first[hash]; seen {
		x.spares[hash] = append(x.spares[hash], p)
	} else {
		x.first[hash] = p
	}
}

func (x index) all(hash Hash) []place {
	first, listed := x.first[hash]
	if !listed {
		return nil
	}
	return append([]place{first}, x.spares[hash]...)
}
