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

// gather parts items by their groups, in order of appearance.
func gather[T any](items []T, group func(T) int) (groups [][]T) {
	place := map[int]int{}
	for _, item := range items {
		at, seen := place[group(item)]
		if !seen {
			at = len(groups)
			place[group(item)] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

func byGroup(samples []*run.Sample) [][]*run.Sample {
	return gather(samples, func(s *run.Sample) int { return s.Group })
}

// units lists what is kept or left as one, in a seeded order: groups, or else single samples.
func (j *job) units(purpose string) (all [][]*run.Sample) {
	if j.way() != "" {
		return j.asUnits(j.all.shuffled(j.Seed, purpose).samples)
	}
	// --keep draws by id, so that a seed gives the split that it always has.
	ordered := j.asUnits(j.all.samples)
	for _, at := range seeded.Order(j.Seed, purpose, len(ordered), func(i int) string { return ordered[i][0].ID }) {
		all = append(all, ordered[at])
	}
	return all
}

func (j *job) asUnits(samples []*run.Sample) [][]*run.Sample {
	if j.WholeGroups {
		return byGroup(samples)
	}
	return slices.Collect(slices.Chunk(samples, 1))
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

// choose takes the samples that qualify.
func (j *job) choose(qualifies func(*run.Sample) bool) selection {
	candidates := slices.DeleteFunc(j.units("balance"), func(unit []*run.Sample) bool {
		return slices.ContainsFunc(unit, func(s *run.Sample) bool { return !qualifies(s) })
	})
	quota := count(slices.Concat(candidates...), class)
	if j.Balance && !j.Match { // matching cuts the classes to one size itself, and picks better
		quota = j.equalQuota(quota)
	}
	return selection{samples: fill(candidates, quota)}
}

// equalQuota gives each of the run's classes as many rows as the smallest has.
func (j *job) equalQuota(available map[string]int) map[string]int {
	smallest := len(j.run.Samples)
	for c := range j.run.Summary.Classes {
		smallest = min(smallest, available[c])
	}
	quota := map[string]int{}
	for c := range j.run.Summary.Classes {
		quota[c] = smallest
	}
	return quota
}

// control draws from all samples. With whole groups it may fall a little short.
func (j *job) control(kept selection) selection {
	return selection{samples: fill(j.units("control"), count(kept.samples, class))}
}
