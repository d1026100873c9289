package filter

import (
	"slices"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

func class(s *run.Sample) string { return s.Class }

func count[K comparable](samples []*run.Sample, key func(*run.Sample) K) map[K]int {
	counts := map[K]int{}
	for _, s := range samples {
		counts[key(s)]++
	}
	return counts
}

// units lists what is kept or left as one, in a seeded order: groups, or else single samples.
func units(r *run.Run, o Options, purpose string) (all [][]*run.Sample) {
	var ordered [][]*run.Sample
	place := map[int]int{}
	for i := range r.Samples {
		s := &r.Samples[i]
		if at, seen := place[s.Group]; seen && o.WholeGroups {
			ordered[at] = append(ordered[at], s)
		} else {
			place[s.Group] = len(ordered)
			ordered = append(ordered, []*run.Sample{s})
		}
	}
	for _, at := range seeded.Order(o.Seed, purpose, len(ordered), func(i int) string { return ordered[i][0].ID }) {
		all = append(all, ordered[at])
	}
	return all
}

// fill takes each unit that fits in what is left of every class's quota.
func fill(units [][]*run.Sample, quota map[string]int) (taken []*run.Sample) {
	for _, unit := range units {
		needs := count(unit, class)
		if !slices.ContainsFunc(unit, func(s *run.Sample) bool { return needs[s.Class] > quota[s.Class] }) {
			taken = append(taken, unit...)
			for c, n := range needs {
				quota[c] -= n
			}
		}
	}
	slices.SortFunc(taken, func(a, b *run.Sample) int { return a.Row - b.Row })
	return taken
}

func choose(r *run.Run, qualifies func(*run.Sample) bool, o Options) []*run.Sample {
	candidates := slices.DeleteFunc(units(r, o, "balance"), func(unit []*run.Sample) bool {
		return slices.ContainsFunc(unit, func(s *run.Sample) bool { return !qualifies(s) })
	})
	quota := count(slices.Concat(candidates...), class)
	if o.Balance {
		smallest := len(r.Samples)
		for c := range r.Summary.Classes {
			smallest = min(smallest, quota[c])
		}
		for c := range quota {
			quota[c] = smallest
		}
	}
	return fill(candidates, quota)
}

// control draws from all samples. With whole groups it may fall a little short.
func control(r *run.Run, kept []*run.Sample, o Options) []*run.Sample {
	return fill(units(r, o, "control"), count(kept, class))
}
