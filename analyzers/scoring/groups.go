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
	// Repeats holds, by modality, the sets of Joined.Alike that are large and give a class away.
	Repeats [2]map[int]bool
}

// joinGroups joins the near copies among the rows to learn from. Nothing that follows depends on the order of the data
// set, as long as that of rows does not.
func joinGroups(ctx context.Context, data Data, rows []int, bases []*features.Basis, seed int64) (*Groups, error) {
	prints := make([]copies.Row, len(rows))
	err := data.each(ctx, rows, func(i int, pair *features.Pair) {
		project(bases[:1], pair)
		prints[i] = compared(&data.Rows[rows[i]], pair)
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
	joined, err := copies.Join(ctx, prints, exact)
	if err != nil {
		return nil, err
	}

	g := &Groups{Rows: rows, Joined: *joined, OfExact: map[int]int{}}
	for group, i := range first {
		g.OfExact[group] = g.Group[i]
	}
	g.findRepeats(classes)
	g.Folds = make([][detect.Splits]int, slices.Max(g.Group)+1)
	for split := range detect.Splits {
		for i, fold := range detect.SplitFolds(g.Group, classes, seeded.Rand(seed, fmt.Sprint("split ", split))) {
			g.Folds[g.Group[i]][split] = fold
		}
	}
	return g, nil
}

func (g *Groups) findRepeats(classes []int) {
	perClass := map[int]int{}
	for _, class := range classes {
		perClass[class]++
	}
	for m, sets := range g.Alike {
		g.Repeats[m] = map[int]bool{}
		for _, set := range detect.NewPartition(sets).Members {
			if len(set) > 1 && detect.NewRepeat(set, func(row int) int { return classes[row] }, perClass).Shortcut {
				g.Repeats[m][set[0]] = true
			}
		}
	}
}

// repeatOf names the repeat that the i-th fit row is in by one modality, or is Alone.
func (g *Groups) repeatOf(i int, m features.Modality) int {
	if g.Alike[m] == nil || !g.Repeats[m][g.Alike[m][i]] {
		return Alone
	}
	return g.Alike[m][i]
}

// copiesOf names the true copies that the i-th fit row is among. Format 2 does not know them.
func (g *Groups) copiesOf(i int) int {
	if g.Copies == nil {
		return Alone
	}
	return g.Copies[i]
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
	// Copies names the true copies that it is among, and Repeats the repeat that it is in by each modality. Either may be Alone.
	Copies  int
	Repeats [2]int
	// Folds holds, by split, the fold in which the row and all its copies lie, or detect.NoFold.
	Folds  [detect.Splits]int
	others []int // the further groups that hold a copy of it
}

// Alone is the group of a row that has no copy among the fit rows.
const Alone = -1

// Unrelated is the place of such a row. No network has seen it, so any folds will do.
var Unrelated = Place{Group: Alone, Copies: Alone, Repeats: [2]int{Alone, Alone}, Folds: [detect.Splits]int{0, 1, 2}}

// Place is that of the i-th fit row.
func (g *Groups) Place(i int) Place {
	return Place{
		Group: g.Group[i], NearCopy: g.NearCopy[i], Folds: g.Folds[g.Group[i]],
		Copies: g.copiesOf(i), Repeats: [2]int{g.repeatOf(i, features.Image), g.repeatOf(i, features.Text)},
	}
}

// place is that of a row outside the fit, given its links to the fit rows.
func (g *Groups) place(row *Row, links []copies.Link) Place {
	var related []int
	for _, exact := range append([]int{row.Group}, row.Twins...) {
		if group, inFit := g.Joining(exact); inFit {
			related = append(related, group)
		}
	}
	p, twins := Unrelated, len(related)
	for _, link := range links {
		group := g.Group[link.Row]
		if link.IsCopy && !p.Copy {
			p.Copy, p.Copies = true, g.copiesOf(link.Row)
		}
		p.NearCopy = p.NearCopy || link.IsCopy && !slices.Contains(related[:twins], group)
		if p.Repeats[link.Modality] == Alone {
			p.Repeats[link.Modality] = g.repeatOf(link.Row, link.Modality)
		}
		if !slices.Contains(related, group) {
			related = append(related, group)
		}
	}
	if related == nil {
		return p
	}
	p.Group, p.others, p.Folds = related[0], related[1:], g.Folds[related[0]]
	for _, group := range p.others {
		for split, fold := range g.Folds[group] {
			if fold != p.Folds[split] {
				p.Folds[split] = detect.NoFold
			}
		}
	}
	return p
}

// related lists all groups that must be left out when the row is scored.
func (p *Place) related() []int { return append([]int{p.Group}, p.others...) }
