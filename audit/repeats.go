package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models/features"
)

// nameRepeats makes a named shortcut of each repeat that gives a class away, the largest first, and gives its samples
// the id. They are those of the plan's rows to label.
func nameRepeats(p *plan.Plan, samples []run.Sample) (named []run.Shortcut) {
	carriers := map[plan.Repeated][]*run.Sample{}
	for i, row := range p.Label {
		for _, repeat := range p.RepeatsOf(row) {
			carriers[repeat] = append(carriers[repeat], &samples[i])
		}
	}
	// Equals go by content, so that the ids owe nothing to the order of the rows.
	byContent := func(a, b *run.Sample) int {
		return cmp.Or(cmp.Compare(a.ImageHash, b.ImageHash), cmp.Compare(a.Text, b.Text))
	}
	for _, rows := range carriers {
		slices.SortStableFunc(rows, byContent)
	}
	repeats := slices.SortedFunc(maps.Keys(carriers), func(a, b plan.Repeated) int {
		return cmp.Or(len(carriers[b])-len(carriers[a]), cmp.Compare(a.Modality, b.Modality), byContent(carriers[a][0], carriers[b][0]))
	})
	for k, repeat := range repeats {
		shortcut := describeRepeat(repeat.Modality, carriers[repeat])
		shortcut.ID = fmt.Sprint("repeat-", k+1)
		for _, s := range carriers[repeat] {
			s.Shortcuts = append(s.Shortcuts, shortcut.ID)
		}
		named = append(named, shortcut)
	}
	return named
}

func describeRepeat(m features.Modality, carriers []*run.Sample) run.Shortcut {
	counts := map[string]int{}
	for _, s := range carriers {
		counts[s.Class]++
	}
	class := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	s := run.Shortcut{Modality: m.String(), Class: class, Rows: len(carriers), Purity: float64(counts[class]) / float64(len(carriers))}
	what := "picture"
	if m == features.Text {
		what = "caption"
	}
	s.Name = "a repeated " + what
	for k := 0; k < len(carriers); k += (len(carriers) + examples - 1) / examples {
		s.Examples = append(s.Examples, carriers[k].ID)
		if m == features.Text {
			s.Marks = append(s.Marks, [][2]int{})
		}
	}
	subject := fmt.Sprintf("%d rows have the %s of %s or one much like it", s.Rows, what, safe.Short(carriers[0].ID))
	if s.Rows == 1 {
		subject = fmt.Sprintf("1 row has a %s that many others repeat", what)
	}
	s.Sentence = subject + ", and " + inWords(counts[class], s.Rows, class)
	return s
}
