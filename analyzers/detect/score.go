package detect

// Score gives, by problem, the scores of a sample that has no copy among the fit rows.
func (m *Model) Score(r *Reading) []Scores { return new(FitState).Score(m, r, nil) }

// Score gives, by problem, the scores of a sample as if the groups with the given ids had not been learned from.
// An id that no fit row has is skipped. Several goroutines may call it at once.
func (mem *FitState) Score(m *Model, r *Reading, without []int) []Scores {
	scores := make([]Scores, len(m.Problems))
	for t := range scores {
		scores[t] = mem.ScoreIn(t, m, r, without)
	}
	return scores
}

// ScoreIn is Score in one problem.
func (mem *FitState) ScoreIn(t int, m *Model, r *Reading, without []int) Scores {
	problem, groups := &m.Problems[t], mem.Groups.Find(without)
	scores := problem.matches(r)
	for family := range Families {
		scores.Motif[family] = problem.Motifs[family].Score(r.Motifs[family], problem.Class, mem.Motifs[family].Pick(groups))
	}
	if len(groups) == 0 {
		scores.setProbes(&problem.PartProbes, r)
		return scores
	}
	for part := range Parts {
		if len(r.Coordinates[part]) == 0 {
			continue
		}
		fit, data := &mem.PartFits[t][part], mem.PartData[part]
		scores.Probe[part] = fit.Score(r.Coordinates[part], data, mem.Groups, groups)
		scores.Extreme[part] = r.extreme(part, scores.Probe[part], func() Probe { return fit.Without(data, mem.Groups, groups) })
	}
	return scores
}

func (t *Problem) matches(r *Reading) Scores {
	return Scores{Match: t.MatchSign * r.Match, CoreMatch: t.CoreMatchSign * r.CoreMatch}
}

// StrongestPhrase finds the caption's motif that speaks most for one side of a problem (+1 or -1), as if the groups
// with the given ids had not been learned from. It also gives what that motif adds to the score, which is 0 if none does.
func (mem *FitState) StrongestPhrase(problem *Problem, r *Reading, side float64, without []int) (motif int32, evidence float64) {
	groups := mem.Motifs[Phrases].Pick(mem.Groups.Find(without))
	for _, candidate := range r.Motifs[Phrases] {
		its := problem.Motifs[Phrases].Without(candidate, problem.Class, groups)
		if side*its > side*evidence {
			motif, evidence = candidate, its
		}
	}
	return motif, evidence
}

// Variant is what changes in a problem when some groups are not learned from. It is plain data, and small.
// The components, the motifs themselves, the penalties and the priors stay as they are.
type Variant struct {
	PartProbes [Parts]Probe
	Motifs     [Families]MotifTable
}

// Without gives a variant of each of the model's problems, without the groups that have the given ids.
func (mem *FitState) Without(m *Model, ids []int) []Variant {
	leftOut := mem.Groups.Find(ids)
	variants := make([]Variant, len(m.Problems))
	for part, data := range mem.PartData {
		if data.X.Cols == 0 {
			continue
		}
		absent := data.Absent(mem.Groups, leftOut)
		for t := range variants {
			variants[t].PartProbes[part] = mem.PartFits[t][part].Lacking(data, absent)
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
	scores.setProbes(&v.PartProbes, r)
	for family := range Families {
		scores.Motif[family] = problem.Motifs[family].ScoreBy(v.Motifs[family], r.Motifs[family])
	}
	return scores
}
