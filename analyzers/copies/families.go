package copies

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

// This file sorts items into families of likely copies. An item is a picture or a text, and its elements are its patches
// or its pairs of words.
//
// Items that share a banner, a frame or a footer also have much in common. So an element that recurs in several other
// families is taken for a template, and does not count.
//
// A family errs on the side of linking. Within it, a stricter test says which items may be called copies.

const (
	candidates       = 16 // how many of the most alike items each is compared with
	templateFamilies = 5
	// rounds is how often templates are sought. Many copies of one item pass for a template until some are joined.
	rounds = 4
	none   = -1
)

// overlap is what an item of some size shares with another: the elements here and there, in pairs.
type overlap struct {
	other, size int
	here, there []int16
	vague       []bool // by pair: it could as well lie elsewhere, as a patch of sky could. It is nil if none is.
	ruledOut    bool   // it makes no copy, and serves only to find templates
}

// test says whether items of sizes a and b belong together, by how many elements they share.
type test struct {
	isWhole  func(shared, a, b int) bool // they are copies, templates or not
	isLikely func(shared, a, b int) bool // all three are counted without the templates
	isSure   func(shared, a, b int) bool // and shared also without the vague pairs
}

// Families says which of the fit rows' pictures, or texts, are copies of each other. It is plain data.
type Families struct {
	Row      []int    // by item
	Family   []int    // by item: the first of its family, or none if that is widespread, as a placeholder's is
	Original []int    // by item: the first of its sure copies
	Template [][]bool // by item and element
}

// likest sorts items by their likeness, the highest first.
func likest(items []int, likeness func(int) float32) []int {
	slices.SortFunc(items, func(a, b int) int { return cmp.Or(cmp.Compare(likeness(b), likeness(a)), a-b) })
	return items
}

func (f *Families) add(row, elements int) {
	f.Row = append(f.Row, row)
	f.Template = append(f.Template, make([]bool, elements))
}

// find sorts the items that have been added.
func (f *Families) find(ctx context.Context, t test, exact detect.Partition, compare func(item int) []overlap) error {
	overlaps := make([][]overlap, len(f.Row))
	err := parallel.For(ctx, len(overlaps), func(item int) error {
		overlaps[item] = compare(item)
		return nil
	})
	same := detect.NewUnionFind(len(f.Row))
	join := func(sets detect.UnionFind, least verdict) {
		for item, own := range overlaps {
			for _, o := range own {
				if f.judge(t, o, f.Template[item]) >= least {
					sets.Join(item, o.other)
				}
			}
		}
	}
	join(same, whole)
	families, copies := slices.Clone(same), slices.Clone(same)
	for range rounds {
		f.markTemplates(overlaps, families)
		join(families, likely)
	}
	join(copies, sure)
	f.Family = f.settle(exact, families, copies, same)
	f.Original = f.settle(exact, copies, same)
	return err
}

func (f *Families) markTemplates(overlaps [][]overlap, families detect.UnionFind) {
	type sighting struct {
		element int16
		family  int32
	}
	seen := make([][]sighting, len(f.Row))
	for item, own := range overlaps {
		for _, o := range own {
			ours, theirs := int32(families.Root(item)), int32(families.Root(o.other))
			for k := 0; k < len(o.here) && ours != theirs; k++ {
				seen[item] = append(seen[item], sighting{o.here[k], theirs})
				seen[o.other] = append(seen[o.other], sighting{o.there[k], ours})
			}
		}
	}
	for item, sightings := range seen {
		slices.SortFunc(sightings, func(a, b sighting) int { return cmp.Compare(a.family, b.family)*2 + cmp.Compare(a.element, b.element) })
		counts := make([]int, len(f.Template[item]))
		for _, s := range slices.Compact(sightings) {
			counts[s.element]++
		}
		for element, count := range counts {
			f.Template[item][element] = count >= templateFamilies
		}
	}
}

// A verdict says how surely two items are copies.
type verdict int

const (
	apart verdict = iota
	likely
	sure
	whole
)

// judge judges an overlap. template is that of the item which has it, or nil if that is outside the fit.
func (f *Families) judge(t test, o overlap, template []bool) verdict {
	theirs := f.Template[o.other]
	common, vague := 0, 0
	for k := range o.here {
		if theirs[o.there[k]] || template != nil && template[o.here[k]] {
			common++
		} else if o.vague != nil && o.vague[k] {
			vague++
		}
	}
	shared, a, b := len(o.here)-common, o.size-common, len(theirs)-common
	switch {
	case o.ruledOut:
		return apart
	case t.isWhole(len(o.here), o.size, len(theirs)):
		return whole
	case !t.isLikely(shared, a, b):
		return apart
	case t.isSure(shared-vague, a, b):
		return sure
	}
	return likely
}

// settle gives each item the first of its set, by the first of some divisions in which that is not widespread.
func (f *Families) settle(exact detect.Partition, divisions ...detect.UnionFind) []int {
	firsts := slices.Repeat([]int{none}, len(f.Row))
	left := allRows(len(f.Row))
	for _, division := range divisions {
		families := division.Divide(left)
		left = nil
		for _, family := range families {
			rows := make([]int, len(family))
			for k, item := range family {
				rows[k] = f.Row[item]
			}
			if isWidespread(slices.Compact(rows), exact) {
				left = append(left, family...)
				continue
			}
			for _, item := range family {
				firsts[item] = family[0]
			}
		}
	}
	return firsts
}

// rows joins the fit rows that have items of one set. firsts is Family or Original.
func (f *Families) rows(count int, firsts []int) detect.UnionFind {
	joined := detect.NewUnionFind(count)
	for item, first := range firsts {
		if first != none {
			joined.Join(f.Row[item], f.Row[first])
		}
	}
	return joined
}

// links ties an item outside the fit to the rows of its likely copies.
func (f *Families) links(m features.Modality, t test, overlaps []overlap) (links []Link) {
	for _, o := range overlaps {
		if v := f.judge(t, o, nil); v >= likely && f.Family[o.other] != none {
			links = append(links, Link{Row: f.Row[o.other], Modality: m, IsCopy: v >= sure})
		}
	}
	return links
}
