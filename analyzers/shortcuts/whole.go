package shortcuts

import "github.com/modality-bias-eval/modbias/analyzers/phrases"

const (
	longest = 16 // words in a phrase
	// nearly is how much of its G statistic a phrase must keep as it grows. A few captions may misspell it.
	nearly = 0.9
)

// bestWhole completes the first of the ranked traits, and returns the best of them. Of equals it takes the longest.
func (c *captions) bestWhole(l *ledger, ranked []trait) (best trait) {
	for _, t := range ranked[:min(len(ranked), rivals)] {
		if t.pattern.Style == phrases.NoStyle {
			t = c.anchored(l, c.whole(l, t))
		}
		if t.g > best.g || t.g == best.g && len(t.pattern.Keys) > len(best.pattern.Keys) {
			best = t
		}
	}
	return best
}

// whole adds the words that go with a motif: a person wants to read "you wont believe this", and not "believe".
func (c *captions) whole(l *ledger, t trait) trait {
	most := t.g
	for len(t.pattern.Keys) < longest {
		var examples []*phrases.Caption
		for _, i := range l.hits(t.carriers) {
			examples = append(examples, &c.readings[i].Caption)
		}
		var best trait
		for _, pattern := range t.pattern.Longer(examples) {
			if longer := c.narrowed(l, t, pattern); longer.g > best.g {
				best = longer
			}
		}
		if best.g < nearly*most || best.g < named && t.g >= named {
			break
		}
		t = best
		most = max(most, t.g)
	}
	return t
}

// anchored ties a pattern to the end or the start of the caption. A mark or a shape says little by itself, so it is
// tied if that loses nothing. Words are tied only if that makes them a clearly better cue.
func (c *captions) anchored(l *ledger, t trait) trait {
	bar := t.g
	if t.pattern.HasWords() {
		bar /= nearly
	}
	for _, atEnd := range []bool{true, false} {
		pattern := t.pattern
		pattern.AtEnd = pattern.AtEnd || atEnd
		pattern.AtStart = !atEnd
		if tied := c.narrowed(l, t, pattern); tied.g >= bar {
			t = tied
			bar = max(bar, t.g)
		}
	}
	return t
}

// narrowed is the trait of a pattern that only carriers of t can have.
func (c *captions) narrowed(l *ledger, t trait, pattern phrases.Pattern) trait {
	narrow := trait{pattern: pattern}
	for _, i := range t.carriers {
		if pattern.In(&c.readings[i].Caption) {
			narrow.carriers = append(narrow.carriers, i)
		}
	}
	narrow.g = merit(l, narrow.carriers)
	return narrow
}
