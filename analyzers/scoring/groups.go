package scoring

import (
	"context"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/copies"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Groups is the fit rows, with their near copies joined and their folds drawn.
type Groups struct {
	Rows []int // of the data set
	copies.Joined
	Folds   [][detect.Splits]int // by joined group
	OfExact map[int]int          // the joined group of each of Row.Group that has a row in the fit
}

// joinGroups joins the near copies among the rows to learn from. Nothing that follows depends on the order of the data
// set, as long as that of rows does not.
func joinGroups(ctx context.Context, data Data, rows []int, seed int64) (*Groups, error) {
	embeddings := make([]copies.Embeddings, len(rows))
	err := data.each(ctx, rows, func(i int, pair *features.Pair) {
		embeddings[i] = copies.Embeddings{slices.Clone(pair[features.Image].Whole), slices.Clone(pair[features.Text].Whole)}
	})
	if err != nil {
		return nil, err
	}
	// Row.Group is numbered in the data set's order, so each group is named here by its first fit row.
	first := map[int]int{}
	exact, classes := make([]int, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		r := &data.Rows[row]
		if _, seen := first[r.Group]; !seen {
			first[r.Group] = i
		}
		exact[i] = first[r.Group]
		classes[i] = r.Class
	}
	joined, err := copies.Join(ctx, embeddings, exact)
	if err != nil {
		return nil, err
	}

	g := &Groups{Rows: rows, Joined: *joined, OfExact: map[int]int{}}
	for group, i := range first {
		g.OfExact[group] = g.Group[i]
	}
	g.Folds = make([][detect.Splits]int, slices.Max(g.Group)+1)
	for split := range detect.Splits {
		for i, fold := range detect.SplitFolds(g.Group, classes, seeded.Rand(seed, fmt.Sprint("split ", split))) {
			g.Folds[g.Group[i]][split] = fold
		}
	}
	return g, nil
}

// Joining returns the joined group that one of Row.Group is part of, if it has a row in the fit.
func (g *Groups) Joining(exact int) (joined int, inFit bool) {
	joined, inFit = g.OfExact[exact]
	return joined, inFit
}

// Place says how a row stands to the fit rows.
type Place struct {
	Group    int  // the joined group that it is in, or is most like a copy of; Alone if there is none
	NearCopy bool // it is a copy of a fit row, and not an exact one
	Copy     bool // it is outside the fit, and is a copy of a row of the fit's data set, exact or not
	// Folds holds, by split, the fold in which the row and all its copies lie, or detect.NoFold.
	Folds  [detect.Splits]int
	others []int // the further groups that hold a copy of it
}

// Alone is the group of a row that has no copy among the fit rows.
const Alone = -1

// unrelated is the place of such a row. No network has seen it, so any folds will do.
var unrelated = Place{Group: Alone, Folds: [detect.Splits]int{0, 1, 2}}

// Place is that of the i-th fit row.
func (g *Groups) Place(i int) Place {
	return Place{Group: g.Group[i], NearCopy: g.NearCopy[i], Folds: g.Folds[g.Group[i]]}
}

// place is that of a row outside the fit, given the groups that it is near.
func (g *Groups) place(row *Row, near []int) Place {
	var twins []int
	for _, exact := range append([]int{row.Group}, row.Twins...) {
		if group, inFit := g.Joining(exact); inFit {
			twins = append(twins, group)
		}
	}
	all := slices.Concat(twins, near)
	if len(all) == 0 {
		return unrelated
	}
	beyondTwins := slices.ContainsFunc(near, func(group int) bool { return !slices.Contains(twins, group) })
	folds := g.Folds[all[0]]
	for _, group := range all[1:] {
		for split, fold := range g.Folds[group] {
			if fold != folds[split] {
				folds[split] = detect.NoFold
			}
		}
	}
	return Place{Group: all[0], NearCopy: beyondTwins, Copy: len(near) > 0, Folds: folds, others: all[1:]}
}

// related lists all groups that must be left out when the row is scored.
func (p *Place) related() []int { return append([]int{p.Group}, p.others...) }
