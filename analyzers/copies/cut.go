package copies

import (
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// cutter turns chains into groups. A row that is in no chain that it accepts keeps its exact group.
type cutter struct {
	exact   detect.Partition
	sides   [2]Side
	copied  [2]detect.UnionFind // by modality: the rows that are likely copies
	leaders []int               // the first row of each row's group
	least   []float32           // the cosine at which each row's chain became a group
}

func newCutter(exact detect.Partition, sides [2]Side, copied [2]detect.UnionFind) *cutter {
	c := &cutter{exact: exact, sides: sides, copied: copied, least: slices.Repeat([]float32{never}, len(exact.Of))}
	for _, g := range exact.Of {
		c.leaders = append(c.leaders, exact.Members[g][0])
	}
	return c
}

// cut divides some rows into chains, at the first level at which each is a group. It returns the rows whose chain is
// none at any level, and those that have turned out to be linked to nothing outside their exact group.
func (c *cutter) cut(rows []int, levels []detect.UnionFind) (refused, alone []int) {
	for level, chains := range levels {
		refused = nil
		for _, chain := range chains.Divide(rows) {
			if !c.isGroup(chain) {
				refused = append(refused, chain...)
				continue
			}
			if isExact(chain, c.exact) {
				alone = append(alone, chain...)
			}
			for _, row := range chain {
				c.leaders[row] = chain[0]
				c.least[row] = cosines[level]
			}
		}
		rows = refused
	}
	return refused, alone
}

// torn counts the rows that some chains join, and that have ended in different groups. Widespread chains do not count.
func (c *cutter) torn(rows []int, chains detect.UnionFind) (count int) {
	for _, chain := range chains.Divide(rows) {
		apart := slices.ContainsFunc(chain, func(row int) bool { return c.leaders[row] != c.leaders[chain[0]] })
		if apart && !isWidespread(chain, c.exact) {
			count += len(chain)
		}
	}
	return count
}

func isExact(chain []int, exact detect.Partition) bool {
	return len(chain) == len(exact.Members[exact.Of[chain[0]]])
}

func (c *cutter) isGroup(chain []int) bool {
	switch {
	case isExact(chain, c.exact):
		return true
	case isWidespread(chain, c.exact):
		return false
	case len(chain) <= short:
		return true
	}
	return c.meanCosine(0, chain) >= tight || c.meanCosine(1, chain) >= tight
}

// isWidespread asks for many exact groups as well as many rows. Two versions of one picture that has gone viral are
// a large share of the rows, and still one picture.
func isWidespread(chain []int, exact detect.Partition) bool {
	const fewGroups = 2
	within := map[int]bool{}
	for _, row := range chain {
		within[exact.Of[row]] = true
	}
	manyRows := float64(len(chain)) > widespread*float64(len(exact.Of))
	manyGroups := float64(len(within)) > max(fewGroups, widespread*float64(len(exact.Members)))
	return manyRows && manyGroups
}

// meanCosine is the mean over all pairs of the rows, which is the squared length of their mean. Likely copies count as
// the same, however they were changed.
func (c *cutter) meanCosine(m int, rows []int) float32 {
	units := c.sides[m].Units
	mean := make([]float32, units.Cols)
	for _, row := range rows {
		linalg.AddScaled(mean, 1/float32(len(rows)), units.Row(c.copied[m].Root(row)))
	}
	return linalg.Dot(mean, mean)
}

// alike gives each row the first of its group to which one modality's links connect it.
func (c *cutter) alike(side *links) []int {
	first := map[[2]int]int{}
	sets := make([]int, len(c.leaders))
	for row, leader := range c.leaders {
		level, _ := slices.BinarySearch(cosines[:len(cosines)-1], c.least[row])
		key := [2]int{leader, side[level].Root(row)}
		if _, seen := first[key]; !seen {
			first[key] = row
		}
		sets[row] = first[key]
	}
	return sets
}
