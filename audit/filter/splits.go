package filter

import (
	"context"
	"errors"

	"github.com/modality-bias-eval/modbias/audit/run"
)

// Splits holds what Write would put in its files, as weights by sample. A sample that is left out has 0.
// A split that cannot be made is nil, and has a warning.
type Splits struct {
	Matched, Control, Weighted []float64
	Warnings                   []string
}

// Split matches and weights some of a run's samples, and writes nothing. Of the options it reads Data, Store, Seed and Log.
func Split(ctx context.Context, r *run.Run, among func(sample int) bool, o Options) (*Splits, error) {
	now, err := run.Follow(r, run.Hints{Data: o.Data})
	if err != nil {
		return nil, err
	}
	j := &job{Options: Options{Store: o.Store, Seed: o.Seed, Log: o.Log}, run: now.Run, all: everySample(now.Run)}
	if j.tags, err = readTags(ctx, j.run); err != nil {
		return nil, err
	}
	place := map[*run.Sample]int{}
	for i, s := range j.all.samples {
		place[s] = i
	}
	candidates := j.all.where(func(s *run.Sample) bool { return among(place[s]) })
	bySample := func(rows selection) []float64 {
		weights := make([]float64, len(r.Samples))
		for i, s := range rows.samples {
			weights[place[s]] = rows.weight(i)
		}
		return weights
	}

	splits, notes := &Splits{}, &Result{}
	for _, j.Match = range []bool{true, false} {
		j.Weights = !j.Match
		kept, err := j.debias(ctx, candidates, notes)
		switch {
		case errors.Is(err, ErrUnlike):
			notes.warn("%v", err)
		case err != nil:
			return nil, err
		case j.Match:
			splits.Matched = bySample(kept)
			splits.Control = bySample(selection{samples: fill(j.asUnits(candidates.shuffled(j.Seed, "control").samples), count(kept.samples, class))})
		default:
			splits.Weighted = bySample(kept)
		}
	}
	splits.Warnings = notes.Warnings
	return splits, nil
}
