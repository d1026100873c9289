package detect

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// Folds is the number of folds in one split.
	Folds = 5
	// Splits is the number of splits that scores are averaged over.
	Splits = 3
	// NoFold is the fold of a row whose copies lie in several. Whatever lacks only one fold has seen some of them.
	NoFold = -1
)

// SplitFolds assigns each row a fold, so that no group straddles two and each stratum is spread evenly.
// Groups and strata are numbered from 0.
func SplitFolds(groups, strata []int, rng *rand.Rand) []int {
	members := make([][]int, slices.Max(groups)+1)
	totals := make([]float64, slices.Max(strata)+1)
	for i, g := range groups {
		members[g] = append(members[g], i)
		totals[strata[i]]++
	}
	// Large groups go first, while small ones are left to even things out.
	rng.Shuffle(len(members), func(a, b int) { members[a], members[b] = members[b], members[a] })
	slices.SortStableFunc(members, func(a, b []int) int { return len(b) - len(a) })

	folds := make([]int, len(groups))
	filled := make([][Folds]float64, len(totals))
	for _, rows := range members {
		var crowding [Folds]float64
		for _, i := range rows {
			for f, n := range filled[strata[i]] {
				crowding[f] += n / (totals[strata[i]] * totals[strata[i]])
			}
		}
		best := rng.IntN(Folds)
		for step, start := 1, best; step < Folds; step++ {
			if f := (start + step) % Folds; crowding[f] < crowding[best] {
				best = f
			}
		}
		for _, i := range rows {
			folds[i] = best
			filled[strata[i]][best]++
		}
	}
	return folds
}

// ProblemOf finds the problem in which a class is judged. Each class has its own, with the sign +1. Two classes need
// only one, "the second or the first?", and there the first class has the sign -1.
func ProblemOf(class, classes int) (index int, sign float64) {
	if classes == 2 {
		return 0, float64(2*class - 1)
	}
	return class, 1
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }
