package detect

// UnionFind holds disjoint sets of rows, as each row's parent. A set's root is its lowest row.
type UnionFind []int

// NewUnionFind puts each row in a set of its own.
func NewUnionFind(rows int) UnionFind {
	u := make(UnionFind, rows)
	for i := range u {
		u[i] = i
	}
	return u
}

// Root is the lowest row of a row's set.
func (u UnionFind) Root(row int) int {
	for u[row] != row {
		u[row] = u[u[row]] // a shorter path for next time
		row = u[row]
	}
	return row
}

// Join makes one set of those of two rows.
func (u UnionFind) Join(a, b int) {
	a, b = u.Root(a), u.Root(b)
	u[max(a, b)] = min(a, b)
}

func (u UnionFind) joinAll(rows []int) {
	for _, row := range rows[1:] {
		u.Join(rows[0], row)
	}
}

// Divide lists the given rows by set, in order of appearance.
func (u UnionFind) Divide(rows []int) (sets [][]int) {
	places := map[int]int{}
	for _, row := range rows {
		root := u.Root(row)
		if _, seen := places[root]; !seen {
			places[root] = len(sets)
			sets = append(sets, nil)
		}
		sets[places[root]] = append(sets[places[root]], row)
	}
	return sets
}

// numbered gives each row the number of its set, in order of appearance.
func (u UnionFind) numbered() []int {
	numbers := make([]int, len(u))
	count := 0
	for i := range u {
		if first := u.Root(i); first < i {
			numbers[i] = numbers[first]
		} else {
			numbers[i] = count
			count++
		}
	}
	return numbers
}
