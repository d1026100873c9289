package detect

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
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
//
// Rounding can join two groups or part them, and that must not deal all others afresh. So each row draws a lot, and a
// group takes the fold of its first row's, unless that fold is full.
func SplitFolds(groups, strata []int, rng *rand.Rand) []int {
	members := make([][]int, slices.Max(groups)+1)
	totals := make([]float64, slices.Max(strata)+1)
	lots := make([]int, len(groups))
	for i, g := range groups {
		members[g] = append(members[g], i)
		totals[strata[i]]++
		lots[i] = rng.IntN(math.MaxInt32)
	}
	members = slices.DeleteFunc(members, func(rows []int) bool { return rows == nil })
	// Large groups go first, while small ones are left to even things out.
	slices.SortStableFunc(members, func(a, b []int) int { return cmp.Or(len(b)-len(a), lots[a[0]]-lots[b[0]]) })

	folds := make([]int, len(groups))
	filled := make([][Folds]float64, len(totals))
	for _, rows := range members {
		fold := lots[rows[0]] % Folds
		full := func(i int) bool { return filled[strata[i]][fold]+float64(len(rows)) > totals[strata[i]]/Folds }
		if slices.ContainsFunc(rows, full) {
			var crowding [Folds]float64
			for _, i := range rows {
				floats.AddScaled(crowding[:], 1/(totals[strata[i]]*totals[strata[i]]), filled[strata[i]][:])
			}
			fold = emptiest(crowding, fold)
		}
		for _, i := range rows {
			folds[i] = fold
			filled[strata[i]][fold]++
		}
	}
	return folds
}

// emptiest settles a tie for the first fold from start on.
func emptiest(crowding [Folds]float64, start int) int {
	best := start
	for step := range Folds {
		if fold := (start + step) % Folds; crowding[fold] < crowding[best] {
			best = fold
		}
	}
	return best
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
