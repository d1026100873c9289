package scoring

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
)

// refitCount is how many times the detectors are fitted again. Ten tell a firm label from a loose one, in tenths.
const refitCount = 10

// Refit is the detectors as other data of the same kind might have made them.
//
// The groups are dealt into folds afresh. A row's raw scores come from probes and motif weights that lack its whole
// fold, and the calibrations learn from groups that are drawn with replacement.
type Refit struct {
	Fold     []int                          // by joined group
	Variants [detect.Folds][]detect.Variant // by the fold that they lack, and then by problem
	Judges   []Calibrators                  // by problem
}

// refitter holds what all refits start from.
type refitter struct {
	detectors *Detectors
	fitted    *detect.Fitted
	groups    *Groups
	pairs     []features.Pair
	chosen    analyzers.ViewSet
}

func (f refitter) all(ctx context.Context, seed int64) ([]Refit, error) {
	all := make([]Refit, refitCount)
	return all, parallel.For(ctx, refitCount, func(number int) (err error) {
		all[number], err = f.one(ctx, number, seeded.Rand(seed, fmt.Sprint("refit ", number)))
		return err
	})
}

func (f refitter) one(ctx context.Context, number int, rng *rand.Rand) (Refit, error) {
	members := f.fitted.Memory.Groups.Members
	r := Refit{Fold: make([]int, len(members))}
	for i, fold := range detect.SplitFolds(f.groups.Group, f.fitted.Classes, rng) {
		r.Fold[f.groups.Group[i]] = fold
	}
	var inFold [detect.Folds][]int
	for group, fold := range r.Fold {
		inFold[fold] = append(inFold[fold], group)
	}
	for fold, groups := range inFold {
		r.Variants[fold] = f.fitted.Memory.Without(f.fitted.Model, groups)
	}

	rows, draws := resample(f.fitted.Memory.Groups, rng)
	for k, earlier := range f.detectors.Judges {
		t := f.training(&r, k, rows)
		t.Group = draws
		judge, err := refitCalibrators(ctx, t, f.chosen, earlier, number)
		if err != nil {
			return r, err
		}
		r.Judges = append(r.Judges, judge)
	}
	return r, nil
}

// resample draws groups with replacement, and gives their rows. A group that is drawn twice counts as two, so each draw
// gets a number of its own. How often a group is drawn is up to its first row (a Poisson bootstrap), and so does not
// change when rounding joins or parts other groups.
func resample(groups detect.Partition, rng *rand.Rand) (rows, draws []int) {
	times := distuv.Poisson{Lambda: 1, Src: rng}
	for first, group := range groups.Of {
		count, members := int(times.Rand()), groups.Members[group]
		for ; count > 0 && members[0] == first; count-- {
			draws = append(draws, slices.Repeat([]int{len(rows)}, len(members))...)
			rows = append(rows, members...)
		}
	}
	return rows, draws
}

// training is one problem over the given fit rows, with the refit's raw scores.
func (f refitter) training(r *Refit, problem int, rows []int) analyzers.Training {
	t := analyzers.Training{Classes: f.detectors.Classes, Drawn: rows}
	learned := &f.fitted.Model.Problems[problem]
	for _, row := range rows {
		place := f.groups.Place(row)
		t.Raw = append(t.Raw, r.without(place.Group)[problem].Score(learned, &f.fitted.Readings[row]))
		t.Sign = append(t.Sign, signIn(learned, f.fitted.Classes[row]))
		t.Folds = append(t.Folds, place.Folds)
		if f.pairs != nil {
			t.Pairs = append(t.Pairs, f.pairs[row])
		}
	}
	return t
}

func refitCalibrators(ctx context.Context, t analyzers.Training, chosen analyzers.ViewSet, earlier Calibrators, number int) (Calibrators, error) {
	j := Calibrators{Coalitions: analyzers.FitCoalitions(t)}
	for v, view := range chosen {
		scorer, err := view.Again(ctx, t, earlier.Scorers[v], number)
		if err != nil {
			return j, err
		}
		j.Scorers = append(j.Scorers, scorer)
	}
	return j, nil
}

// without gives the variants that have not seen a joined group. Any will do for a row that is Alone.
func (r *Refit) without(group int) []detect.Variant {
	if group == Alone {
		return r.Variants[0]
	}
	return r.Variants[r.Fold[group]]
}

// raw gives a row's raw scores, by problem. fitted holds those of the fit itself, which stand in if every variant has
// seen one of its copies.
func (r *Refit) raw(model *detect.Model, reading *detect.Reading, fitted []detect.Scores, place *Place) []detect.Scores {
	if slices.ContainsFunc(place.others, func(group int) bool { return r.Fold[group] != r.Fold[place.Group] }) {
		return fitted
	}
	variants := r.without(place.Group)
	raw := make([]detect.Scores, len(variants))
	for k := range variants {
		raw[k] = variants[k].Score(&model.Problems[k], reading)
	}
	return raw
}

// RefitSize is how many bytes one refit's scores of one sample take, as float16.
func RefitSize(columns []analyzers.Column) int { return 2 * len(columns) }

func appendRefit(dst []byte, columns []analyzers.Column, s *analyzers.Scores) []byte {
	values := make([]float32, len(columns))
	for k, c := range columns {
		values[k] = float32(*c.Of(s))
	}
	return linalg.AppendFloat16(dst, values)
}
