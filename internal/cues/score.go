package cues

// Score gives, by task, the scores of a sample that has no copy among the fit rows.
func (m *Model) Score(r *Reading) []Scores {
	scores := make([]Scores, len(m.Tasks))
	for t := range m.Tasks {
		task := &m.Tasks[t]
		scores[t] = task.matches(r)
		for part := range Parts {
			scores[t].Probe[part] = task.Probes[part].Score(r.Coordinates[part])
		}
		for family := range Families {
			scores[t].Motif[family] = task.Motifs[family].Score(r.Motifs[family], task.Class, nil)
		}
	}
	return scores
}

// Score gives, by task, the scores of a sample as if the groups with the given ids had not been learned from.
// An id that no fit row has is skipped. Several goroutines may call it at once.
func (mem *Memory) Score(m *Model, r *Reading, without []int) []Scores {
	groups := mem.Groups.Find(without)
	if len(groups) == 0 {
		return m.Score(r)
	}
	scores := make([]Scores, len(m.Tasks))
	for t := range m.Tasks {
		scores[t] = m.Tasks[t].matches(r)
		scores[t].Motif = mem.motifScores(&m.Tasks[t], r, groups)
		for part := range Parts {
			if len(r.Coordinates[part]) == 0 {
				continue
			}
			probe := mem.Probes[t][part].Without(mem.Data[part], mem.Groups, groups)
			scores[t].Probe[part] = probe.Score(r.Coordinates[part])
		}
	}
	return scores
}

func (t *Task) matches(r *Reading) Scores {
	return Scores{Match: t.MatchSign * r.Match, CoreMatch: t.CoreMatchSign * r.CoreMatch}
}

func (mem *Memory) motifScores(task *Task, r *Reading, without []int) (scores [Families]float64) {
	for family := range Families {
		scores[family] = task.Motifs[family].Score(r.Motifs[family], task.Class, mem.Motifs[family].Pick(without))
	}
	return scores
}
