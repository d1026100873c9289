package copies

// forest is a disjoint-set forest: it holds each row's parent, and a set's root is its lowest row.
type forest []int

func newForest(rows int) forest { return allRows(rows) }

func allRows(count int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func (f forest) root(row int) int {
	for f[row] != row {
		f[row] = f[f[row]] // a shorter path for next time
		row = f[row]
	}
	return row
}

func (f forest) join(a, b int) {
	a, b = f.root(a), f.root(b)
	f[max(a, b)] = min(a, b)
}

// divide lists the given rows by set, in order of appearance.
func (f forest) divide(rows []int) [][]int {
	var sets [][]int
	places := map[int]int{}
	for _, row := range rows {
		root := f.root(row)
		if _, seen := places[root]; !seen {
			places[root] = len(sets)
			sets = append(sets, nil)
		}
		sets[places[root]] = append(sets[places[root]], row)
	}
	return sets
}
