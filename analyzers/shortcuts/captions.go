package shortcuts

import (
	"cmp"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/phrases"
)

// rivals is how many of the best motifs are completed to whole phrases before one is chosen.
const rivals = 8

// captions finds the text shortcuts.
type captions struct {
	readings []detect.Reading
	// specific holds the runs of words and the styles, and general the runs of shapes.
	specific, general []trait
}

// trait is a pattern, with the fit rows that have it.
type trait struct {
	pattern  phrases.Pattern
	carriers []int32
	g        float64
}

func newCaptions(fitted *detect.Fitted) *captions {
	c := &captions{readings: fitted.Readings}
	vocabulary := fitted.Model.Vocabulary
	for motif, carriers := range carriersOf(c.readings, detect.Phrases, len(vocabulary.Keys)) {
		t := trait{pattern: vocabulary.Pattern(int32(motif), &c.readings[carriers[0]].Caption), carriers: carriers}
		if t.pattern.Shapes {
			c.general = append(c.general, t)
		} else {
			c.specific = append(c.specific, t)
		}
	}
	for _, style := range phrases.Styles {
		t := trait{pattern: phrases.Pattern{Style: style}}
		for i := range c.readings {
			if t.pattern.In(&c.readings[i].Caption) {
				t.carriers = append(t.carriers, int32(i))
			}
		}
		c.specific = append(c.specific, t)
	}
	return c
}

func (c *captions) best(l *ledger) (Shortcut, []int32) {
	specific := ranked(l, c.specific)
	best := c.bestWhole(l, specific)
	general := ranked(l, c.general)
	if len(general) > 0 && general[0].g > best.g && !isExplained(l, general[0], specific) {
		best = c.anchored(l, general[0])
	}
	return Shortcut{G: best.g, Phrase: best.pattern}, best.carriers
}

// ranked lists the traits that could be named, the most surprising first, and then the simplest.
func ranked(l *ledger, traits []trait) []trait {
	var kept []trait
	for _, t := range traits {
		t.g = merit(l, t.carriers)
		if t.g > 0 {
			kept = append(kept, t)
		}
	}
	slices.SortStableFunc(kept, func(a, b trait) int {
		return cmp.Or(cmp.Compare(b.g, a.g), len(a.pattern.Keys)-len(b.pattern.Keys))
	})
	return kept
}

// merit is a trait's G statistic, or 0 if it is not to be named. A common word with a slight lean must not be
// chosen, for it would cover the rows of real cues.
func merit(l *ledger, carriers []int32) float64 {
	t := l.tally(carriers)
	if !t.isLearned() || !l.isTelling(t) {
		return 0
	}
	return l.surprise(t)
}

// isExplained says whether specific cues, each worth a name, make up at least half of a shape's rows. Hashtags and
// exclamation marks are then named one by one, and not together as punctuation.
func isExplained(l *ledger, shape trait, specific []trait) bool {
	var explained []int32
	for _, t := range specific {
		if t.g < named {
			break
		}
		explained = append(explained, intersection(t.carriers, shape.carriers)...)
	}
	slices.Sort(explained)
	return l.tally(slices.Compact(explained)).hits >= l.tally(shape.carriers).hits/2
}
