package detect

// Variant is what changes in a problem when some groups are not learned from. It is plain data, and small.
// The components, the motifs themselves, the penalties and the priors stay as they are.
type Variant struct {
	Probes [Parts]Probe
	Motifs [Families]MotifTable
}

// Without gives a variant of each of the model's problems, without the groups that have the given ids.
func (mem *FitState) Without(m *Model, ids []int) []Variant {
	leftOut := mem.Groups.Find(ids)
	variants := make([]Variant, len(m.Problems))
	for part, data := range mem.Data {
		if data.X.Cols == 0 {
			continue
		}
		absent := data.Absent(mem.Groups, leftOut)
		for t := range variants {
			variants[t].Probes[part] = mem.Probes[t][part].Lacking(data, absent)
		}
	}
	for family, memory := range mem.Motifs {
		absent := memory.Pick(leftOut)
		for t := range variants {
			problem := &m.Problems[t]
			variants[t].Motifs[family] = problem.Motifs[family].Lacking(absent, problem.Class)
		}
	}
	return variants
}

// Score gives the scores of a sample that the variant of a problem has not learned from.
func (v *Variant) Score(problem *Problem, r *Reading) Scores {
	scores := problem.matches(r)
	for part := range Parts {
		scores.Probe[part] = v.Probes[part].Score(r.Coordinates[part])
	}
	for family := range Families {
		scores.Motif[family] = v.Motifs[family].Score(r.Motifs[family])
	}
	return scores
}
