package detect

import (
	"cmp"
	"slices"
	"sort"
)

// MotifCounts says which motifs each group of fit rows has, so that the group can be left out. All problems share it.
type MotifCounts []MotifGroup

// MotifGroup is what one group adds to the tallies.
type MotifGroup struct {
	Classes []int   // of its rows
	Counts  []Count // by motif, and then by class
}

// Count is how many of a group's rows of one class have a motif.
type Count struct {
	Motif, Class, Rows int32
}

// countMotifs counts the motifs of each group, given each row's motifs and class.
func countMotifs(motifs [][]int32, classes []int, partition Partition) MotifCounts {
	memory := make(MotifCounts, len(partition.Members))
	for g, rows := range partition.Members {
		var single []Count
		for _, row := range rows {
			memory[g].Classes = append(memory[g].Classes, classes[row])
			for _, motif := range motifs[row] {
				single = append(single, Count{Motif: motif, Class: int32(classes[row]), Rows: 1})
			}
		}
		memory[g].Counts = merged(single)
	}
	return memory
}

func merged(counts []Count) []Count {
	compare := func(a, b Count) int { return cmp.Or(cmp.Compare(a.Motif, b.Motif), cmp.Compare(a.Class, b.Class)) }
	slices.SortFunc(counts, compare)
	sums := counts[:0]
	for _, c := range counts {
		if last := len(sums) - 1; last >= 0 && compare(sums[last], c) == 0 {
			sums[last].Rows += c.Rows
		} else {
			sums = append(sums, c)
		}
	}
	return slices.Clone(sums)
}

// Pick returns the given groups.
func (m MotifCounts) Pick(groups []int) []MotifGroup {
	picked := make([]MotifGroup, len(groups))
	for k, g := range groups {
		picked[k] = m[g]
	}
	return picked
}

func (g MotifGroup) share(c Count) float64 { return float64(c.Rows) / float64(len(g.Classes)) }

func (g MotifGroup) addRows(t *Tally, class int) {
	for _, c := range g.Classes {
		t.add(c == class, 1/float64(len(g.Classes)))
	}
}

func (g MotifGroup) countsOf(motif int32) []Count {
	first := sort.Search(len(g.Counts), func(k int) bool { return g.Counts[k].Motif >= motif })
	end := first
	for end < len(g.Counts) && g.Counts[end].Motif == motif {
		end++
	}
	return g.Counts[first:end]
}
