// Package shortcuts says what it is that gives a class away: a phrase, or a look that some pictures share.
// It describes the labels, and never feeds them.
//
// For each modality and class, it takes the motif that leans most surely to the class among the rows not yet
// covered, provided that the modality's detector has learned it, and goes on until none stands out. It then does the
// same for the rows that the detector solves for no reason named so far.
package shortcuts

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/phrases"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

// rounds is the most shortcuts that one search finds. Nobody reads more, and it bounds the work.
const rounds = 32

// Shortcut is a trait that gives a class away. It is plain data.
type Shortcut struct {
	Modality features.Modality
	Class    int
	// G is the G statistic of its lean to the class, among the groups that no earlier shortcut of its modality and
	// class covers.
	G float64

	Phrase    phrases.Pattern   // of a text shortcut
	Spellings []phrases.Pattern // other ways to write the phrase
	Look      Look              // of an image shortcut
}

// Carries says whether a sample has the trait, whatever its class, and whether or not it was in the fit.
func (s *Shortcut) Carries(r *detect.Reading) bool {
	if s.Modality == features.Text {
		return s.Phrase.In(&r.Caption) || slices.ContainsFunc(s.Spellings, func(p phrases.Pattern) bool { return p.In(&r.Caption) })
	}
	return s.Look.Match(r) >= s.Look.Threshold
}

// Name is short, such as "circa" or "ends with ?". A look has none: only its pictures can say what it is.
func (s *Shortcut) Name() string {
	if s.Modality == features.Image {
		return ""
	}
	return s.Phrase.Name(s.Spellings...)
}

// Predicate completes a sentence that begins "34 captions", such as `say "circa"`. A look has none.
func (s *Shortcut) Predicate() string {
	if s.Modality == features.Image {
		return ""
	}
	return s.Phrase.Predicate(s.Spellings...)
}

// Spans says which bytes of a caption to mark.
func (s *Shortcut) Spans(caption *phrases.Caption) []phrases.Span {
	spans := s.Phrase.Spans(caption)
	for _, spelling := range s.Spellings {
		spans = append(spans, spelling.Spans(caption)...)
	}
	return phrases.Joined(spans)
}

// finder proposes the best shortcut among the rows not yet covered, and lists its carriers. Its G is 0 if there is none.
type finder func(*ledger) (Shortcut, []int32)

// Find lists the shortcuts of the fit rows, the strongest first. own holds, for each fit row and by modality, the
// probability that the modality's detector gives to the row's own class.
func Find(ctx context.Context, fitted *detect.Fitted, own [][2]float64) ([]Shortcut, error) {
	finders := [...]finder{features.Image: newPictures(fitted).best, features.Text: newCaptions(fitted).best}
	classes := slices.Max(fitted.Classes) + 1
	found := make([][]Shortcut, len(finders)*classes)
	err := parallel.For(ctx, len(found), func(k int) error {
		modality, class := features.Modality(k/classes), k%classes
		l := newLedger(fitted, own, modality, class)
		plain := cover(l, l, finders[modality], named)
		faint := cover(l, l.ofSolved(), finders[modality], namedIfSolved)
		found[k] = joinSpellings(slices.Concat(plain, faint))
		return nil
	})
	all := slices.Concat(found...)
	slices.SortStableFunc(all, func(a, b Shortcut) int { return cmp.Compare(b.G, a.G) })
	return all, err
}

// cover takes traits while one stands out in search. It names those whose lean to the class, in l, has a G of least.
func cover(l, search *ledger, best finder, least float64) []Shortcut {
	var found []Shortcut
	for round := 0; round < rounds && l.rest.solved >= fewestSolved; round++ {
		shortcut, carriers := best(search)
		if shortcut.G < named {
			break
		}
		t := l.tally(carriers)
		shortcut.G = l.surprise(t)
		if shortcut.G >= least && l.isTelling(t) {
			shortcut.Modality, shortcut.Class = l.modality, l.class
			found = append(found, shortcut)
		}
		l.cover(carriers)
		search.cover(carriers)
	}
	return found
}

// joinSpellings makes one shortcut of phrases that a reader would take for one habit, such as "won't" and "wont".
func joinSpellings(found []Shortcut) (joined []Shortcut) {
	for _, s := range found {
		at := slices.IndexFunc(joined, func(earlier Shortcut) bool {
			return s.Modality == features.Text && earlier.Phrase.SpellsAlike(&s.Phrase)
		})
		if at < 0 {
			joined = append(joined, s)
			continue
		}
		joined[at].Spellings = append(joined[at].Spellings, s.Phrase)
		joined[at].G += s.G
	}
	return joined
}

// carriersOf lists the fit rows that have each of a family's motifs.
func carriersOf(readings []detect.Reading, family detect.Family, motifs int) [][]int32 {
	carriers := make([][]int32, motifs)
	for i := range readings {
		for _, motif := range readings[i].Motifs[family] {
			carriers[motif] = append(carriers[motif], int32(i))
		}
	}
	return carriers
}

// intersection lists the rows that are also among the others, which must be ascending.
func intersection(rows, others []int32) []int32 {
	var shared []int32
	for _, row := range rows {
		if _, found := slices.BinarySearch(others, row); found {
			shared = append(shared, row)
		}
	}
	return shared
}
