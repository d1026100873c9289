package balance

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// MatchGroups is Match for groups that are kept or left whole, each given by its rows. It returns the places of those
// to keep. Their classes are alike, but may differ in size.
//
// It starts from the groups that hold a matched row. Their other rows make the classes differ again, so it leaves out
// the groups whose classes are easiest to tell, which are those of the least Weights, until the rest is alike.
func (d Data) MatchGroups(ctx context.Context, groups [][]int) (kept []int, err error) {
	d = d.standardised()
	rows, err := d.match(ctx)
	if err != nil {
		return nil, err
	}
	matched := make([]bool, len(d.Rows))
	for _, row := range rows {
		matched[row] = true
	}
	for place, group := range groups {
		if slices.ContainsFunc(group, func(row int) bool { return matched[row] }) {
			kept = append(kept, place)
		}
	}

	meanWeight := make([]float64, len(groups))
	for {
		part := d.part(groups, kept)
		if slices.ContainsFunc(part.byClass(), func(rows []int) bool { return rows == nil }) {
			return nil, nil
		}
		if part.alike() {
			return kept, nil
		}
		weights, err := part.Weights(ctx)
		if err != nil {
			return nil, err
		}
		for _, place := range kept {
			size := len(groups[place])
			meanWeight[place] = stat.Mean(weights[:size], nil)
			weights = weights[size:]
		}
		// Only a few go at a time, since the weights change with every group that does.
		slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(meanWeight[b], meanWeight[a]) })
		kept = kept[:len(kept)*19/20]
		slices.Sort(kept)
	}
}

// part holds the rows of the groups at some places, one group after another.
func (d Data) part(groups [][]int, places []int) Data {
	part := Data{Classes: d.Classes, Shortcuts: d.Shortcuts}
	for _, place := range places {
		for _, row := range groups[place] {
			part.Rows = append(part.Rows, d.Rows[row])
		}
	}
	return part
}

// groupErrors is wider than the one standard error of matched rows. The rows of whole groups are not paired, and so
// differ as random samples do.
const groupErrors = 1.5

func (d Data) alike() bool {
	t := newTally(d)
	t.add(slices.Concat(d.byClass()...), 1)
	return t.alike(groupErrors, 1)
}
