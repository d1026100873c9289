package filter

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/balance"
	"github.com/modality-bias-eval/modbias/analyzers/metrics"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// ErrUnlike says that the classes cannot be made alike.
var ErrUnlike = errors.New("the classes cannot be made alike")

// way names the flag that asks for alike classes. It is empty if none does.
func (o Options) way() string {
	switch {
	case o.Match:
		return "--match"
	case o.Weights:
		return "--weights"
	}
	return ""
}

// debias matches or weights the candidates, and notes in the result how alike the classes have become.
func (j *job) debias(ctx context.Context, candidates selection, result *Result) (kept selection, err error) {
	// A repeat's image or caption gives its class away by itself, so no row of another class is like it.
	ordinary := candidates.where(notRepeat).shuffled(j.Seed, "match")
	data, err := j.balanceData(ctx, ordinary)
	if err != nil {
		return kept, err
	}
	var weights []float64 // of the ordinary rows
	if j.Match {
		kept, weights, err = j.match(ctx, data, ordinary)
	} else {
		kept, weights, err = weigh(ctx, data, ordinary, candidates)
		result.EffectiveSize = new(metrics.EffectiveSize(kept.weights))
	}
	if err != nil {
		return kept, err
	}

	result.Imbalance = new(data.Imbalance(weights))
	perClass := metrics.EffectiveSize(weights) / float64(data.Classes)
	if *result.Imbalance > balance.Tolerance(perClass, 2) {
		result.warn("the classes' mean scores are still %s standard deviations apart, since few rows or groups are like those of all other classes; %s", figure.Fixed(*result.Imbalance, 2), j.likerClasses())
	}
	return kept.inRowOrder(), nil
}

// likerClasses is the way out where classes cannot be made alike.
func (j *job) likerClasses() string {
	switch {
	case j.Match && j.WholeGroups:
		return "leave --whole-groups out"
	case len(j.run.Summary.Classes) > 2:
		return "analyze fewer classes at a time, with --classes"
	}
	return "the data set needs more rows that one modality does not give away"
}

func (j *job) balanceData(ctx context.Context, rows selection) (balance.Data, error) {
	classes, left := slices.Sorted(maps.Keys(j.run.Summary.Classes)), rows.byClass()
	if len(classes) < 2 {
		return balance.Data{}, fault.Errorf(ErrUnlike, "%s has only one class, and %s makes classes alike; analyze data with two or more", j.run.Dir, j.way())
	}
	for _, class := range classes {
		if left[class] == 0 {
			return balance.Data{}, fault.Errorf(ErrUnlike, "no sample of the class %s is left for %s, repeats aside; leave fewer rows out, or analyze without that class", safe.Short(class), j.way())
		}
	}
	if j.linearScores == nil {
		all, err := j.unimodalScores(ctx)
		if err != nil {
			return balance.Data{}, err
		}
		j.linearScores = &all
	}
	data := balance.Data{Classes: len(classes), Shortcuts: j.linearScores.shortcuts}
	for _, s := range rows.samples {
		row := j.linearScores.rows[s]
		row.Class = slices.Index(classes, s.Class)
		data.Rows = append(data.Rows, row)
	}
	return data, j.addNonlinear(ctx, rows.samples, data.Rows)
}

// match also gives 1 for each of the rows that is kept, and 0 for the others.
func (j *job) match(ctx context.Context, data balance.Data, rows selection) (kept selection, weights []float64, err error) {
	if j.WholeGroups {
		kept.samples, err = j.matchGroups(ctx, data, rows)
	} else {
		var places []int
		places, err = data.Match(ctx)
		kept = rows.at(places)
	}
	if err != nil {
		return kept, nil, err
	}
	if len(kept.byClass()) < data.Classes {
		return kept, nil, fault.Errorf(ErrUnlike, "the classes of %s have no rows in common to match; %s", j.run.Dir, j.likerClasses())
	}
	isKept := count(kept.samples, func(s *run.Sample) *run.Sample { return s })
	for _, s := range rows.samples {
		weights = append(weights, float64(isKept[s]))
	}
	return kept, weights, nil
}

// matchGroups cuts the classes to one size as nearly as whole groups allow.
func (j *job) matchGroups(ctx context.Context, data balance.Data, rows selection) ([]*run.Sample, error) {
	groups := gather(rows.places(), func(i int) int { return rows.samples[i].Group })
	alike, err := data.MatchGroups(ctx, groups)
	if err != nil {
		return nil, err
	}
	var units [][]*run.Sample
	for _, place := range alike {
		units = append(units, rows.at(groups[place]).samples)
	}
	// Large groups go first, while small ones are left to even things out.
	slices.SortStableFunc(units, func(a, b []*run.Sample) int { return len(b) - len(a) })
	return fill(units, j.equalQuota(count(slices.Concat(units...), class))), nil
}

// leastWeight is the smallest that a file's six decimals can show. No row gets 0, which some programs refuse.
const leastWeight = 1e-6

func weigh(ctx context.Context, data balance.Data, ordinary, candidates selection) (kept selection, weights []float64, err error) {
	if weights, err = data.Weights(ctx); err != nil {
		return kept, nil, err
	}
	repeats := candidates.where(func(s *run.Sample) bool { return !notRepeat(s) })
	kept.samples = slices.Concat(ordinary.samples, repeats.samples)
	kept.weights = slices.Concat(weights, make([]float64, len(repeats.samples)))
	// The weights are rounded here, so that every figure can be worked out again from the file.
	scale := float64(len(kept.samples)) / float64(len(ordinary.samples))
	for i, weight := range kept.weights {
		kept.weights[i] = max(1, math.Round(scale*weight/leastWeight)) * leastWeight
	}
	return kept, weights, nil
}
