package copies

import (
	"slices"

	"github.com/modality-bias-eval/modbias/internal/cues/groups"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// cut turns chains into groups. It returns each row's group, and the cosine at which its chain became one.
// The rows of a chain that is no group at any level keep their exact groups.
func cut(all *links, exact groups.Partition, sides [2]Side) (group []int, least []float32) {
	count := len(exact.Of)
	leaders := make([]int, count) // the first row of each row's group
	for row, g := range exact.Of {
		leaders[row] = exact.Members[g][0]
	}
	least = slices.Repeat([]float32{never}, count)

	undecided := allRows(count)
	for level, chains := range all.chains {
		var refused []int
		for _, chain := range chains.divide(undecided) {
			if !isGroup(chain, exact, sides) {
				refused = append(refused, chain...)
				continue
			}
			for _, row := range chain {
				leaders[row] = chain[0]
				least[row] = cosines[level]
			}
		}
		undecided = refused
	}
	return groups.New(leaders).Of, least
}

func isGroup(chain []int, exact groups.Partition, sides [2]Side) bool {
	switch {
	case len(chain) == len(exact.Members[exact.Of[chain[0]]]): // it was one group to begin with
		return true
	case isWidespread(len(chain), len(exact.Of)):
		return false
	case len(chain) <= short:
		return true
	}
	return meanCosine(sides[0].Units, chain) >= tight || meanCosine(sides[1].Units, chain) >= tight
}

func isWidespread(count, total int) bool { return float64(count) > widespread*float64(total) }

// meanCosine is the mean over all pairs of the rows, which is the squared length of their mean.
func meanCosine(units linalg.Matrix, rows []int) float32 {
	mean := make([]float32, units.Cols)
	for _, row := range rows {
		linalg.AddScaled(mean, 1/float32(len(rows)), units.Row(row))
	}
	return linalg.Dot(mean, mean)
}
