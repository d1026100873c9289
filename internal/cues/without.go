package cues

import (
	"slices"

	"github.com/modality-bias-eval/modbias/internal/cues/motifs"
)

// Without learns the model's problems again, from all groups but those with the given ids. What needs no class, such
// as the components and the motifs themselves, stays. The result serves Problem.Score, and can leave no more out.
func (mem *Memory) Without(m *Model, ids []int) []Problem {
	leftOut := mem.Groups.Find(ids)
	var kept []int
	for group := range mem.Groups.Members {
		if _, found := slices.BinarySearch(leftOut, group); !found {
			kept = append(kept, group)
		}
	}

	problems := slices.Clone(m.Problems)
	for t := range problems {
		problem := &problems[t]
		for part := range Parts {
			if mem.Data[part].X.Cols > 0 {
				problem.Probes[part] = mem.Probes[t][part].Without(mem.Data[part], mem.Groups, leftOut)
			}
		}
		for family := range Families {
			refitted := motifs.Fit(mem.Motifs[family].Pick(kept), m.motifCount(family), problem.Class)
			problem.Motifs[family] = motifs.Weights{Evidence: refitted.Evidence}
		}
	}
	return problems
}
