package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/analyzers/phrases"
	"github.com/modality-bias-eval/modbias/analyzers/shortcuts"
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/internal/traits"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

const examples = 8

// shortcutIDs names each shortcut by its kind and its rank among those of that kind.
func shortcutIDs(found []shortcuts.Shortcut) []string {
	ids := make([]string, len(found))
	var counts [2]int
	for k, s := range found {
		counts[s.Modality]++
		ids[k] = fmt.Sprintf("%s-%d", [2]string{"look", "phrase"}[s.Modality], counts[s.Modality])
	}
	return ids
}

// describeShortcuts lists the shortcuts that some of a run's samples carry. Its figures are of those samples.
func describeShortcuts(ctx context.Context, r *run.Run, found []shortcuts.Shortcut) ([]run.Shortcut, error) {
	carriers := map[string][]*run.Sample{}
	for i := range r.Samples {
		for _, id := range r.Samples[i].Shortcuts {
			carriers[id] = append(carriers[id], &r.Samples[i])
		}
	}
	ordinary := sync.OnceValue(func() *traits.Ordinary { return traits.NewOrdinary(r) })
	ids := shortcutIDs(found)
	all := make([]run.Shortcut, len(found))
	err := parallel.For(ctx, len(found), func(k int) error {
		if len(carriers[ids[k]]) > 0 {
			all[k] = describeShortcut(&found[k], r.Info.Classes[found[k].Class], carriers[ids[k]], ordinary)
			all[k].ID = ids[k]
		}
		return nil
	})
	return slices.DeleteFunc(all, func(s run.Shortcut) bool { return s.Rows == 0 }), err
}

func describeShortcut(found *shortcuts.Shortcut, class string, carriers []*run.Sample, ordinary func() *traits.Ordinary) run.Shortcut {
	inClass := slices.DeleteFunc(slices.Clone(carriers), func(s *run.Sample) bool { return s.Class != class })
	s := run.Shortcut{
		Modality: found.Modality.String(), Class: class, Rows: len(carriers),
		Purity: float64(len(inClass)) / float64(len(carriers)), Examples: []string{},
	}
	shown := picture.Draw(inClass, examples)
	for _, example := range shown {
		s.Examples = append(s.Examples, example.ID)
	}
	verdict := inWords(len(inClass), len(carriers), class)

	if found.Modality == features.Image {
		seen, said := ordinary().PictureTraits(carriers), ordinary().CaptionWords(carriers)
		subject := fmt.Sprintf("%d pictures share a look", s.Rows)
		if s.Rows == 1 {
			subject = "1 picture has a look that was learned from others"
		}
		s.Name = "a look"
		if parts := slices.DeleteFunc([]string{seen, said}, func(part string) bool { return part == "" }); len(parts) > 0 {
			s.Name = strings.Join(parts, "; ")
			subject += " (" + s.Name + ")"
		}
		s.Sentence = subject + ", and " + verdict
		return s
	}

	s.Name = found.Name()
	subject := fmt.Sprintf("%d captions %s", s.Rows, found.Predicate())
	if s.Rows == 1 {
		subject = "1 caption is among those that " + found.Predicate()
	}
	s.Sentence = subject + ", and " + verdict
	for _, example := range shown {
		marks := [][2]int{}
		caption := phrases.Read(example.Text)
		for _, span := range found.Spans(&caption) {
			marks = append(marks, [2]int{span.Start, span.End})
		}
		s.Marks = append(s.Marks, marks)
	}
	return s
}

// inWords says how many of a shortcut's rows are in its class.
func inWords(inClass, rows int, class string) string {
	switch {
	case rows == 1 && inClass == 1:
		return "it is " + class
	case rows == 1:
		return "it is not " + class
	case inClass == rows:
		return fmt.Sprintf("all %d are %s", rows, class)
	case inClass == 1:
		return "1 of them is " + class
	}
	return fmt.Sprintf("%d of them (%s%%) are %s", inClass, figure.Rough(figure.Percent(inClass, rows)), class)
}
