package cues

import "slices"

// Without learns the model's problems again, from all groups but those with the given ids. The components, the motifs,
// the penalties and the priors stay. The result serves Problem.Score, and can leave no more out.
func (mem *Memory) Without(m *Model, ids []int) []Problem {
	leftOut := mem.Groups.Find(ids)
	problems := slices.Clone(m.Problems)
	for t := range problems {
		problem := &problems[t]
		for part := range Parts {
			if mem.Data[part].X.Cols > 0 {
				problem.Probes[part] = mem.Probes[t][part].Without(mem.Data[part], mem.Groups, leftOut)
			}
		}
		for family := range Families {
			problem.Motifs[family] = problem.Motifs[family].Lacking(mem.Motifs[family].Pick(leftOut), problem.Class)
		}
	}
	return problems
}
