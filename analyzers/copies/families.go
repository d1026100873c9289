package copies

import (
	"cmp"
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// This file sorts items into families of true copies. An item is a picture or a text, and its elements are its patches
// or its pairs of words.
//
// Items that share a banner, a frame or a footer also have much in common. So an element that recurs in several other
// families is taken for a template, and does not count.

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
}

// test says whether items of sizes a and b are copies, by how many elements they share.
type test struct {
	isWhole  func(shared, a, b int) bool // so many that templates do not matter
	isEnough func(shared, a, b int) bool // of all three, without the templates
}

// Families says which of the fit rows' pictures, or texts, are copies of each other. It is plain data.
type Families struct {
	Row      []int    // by item
	Family   []int    // by item: the first of its family, or none if that is widespread, as a placeholder's is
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
	whole := detect.NewUnionFind(len(f.Row))
	for item, own := range overlaps {
		for _, o := range own {
			if t.isWhole(len(o.here), o.size, len(f.Template[o.other])) {
				whole.Join(item, o.other)
			}
		}
	}
	changed := slices.Clone(whole)
	for range rounds {
		f.markTemplates(overlaps, changed)
		for item, own := range overlaps {
			for _, o := range own {
				if f.isCopy(t, o, f.Template[item]) {
					changed.Join(item, o.other)
				}
			}
		}
	}
	f.settle(exact, changed, whole)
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

// isCopy judges an overlap. template is that of the item which has it, or nil if that is outside the fit.
func (f *Families) isCopy(t test, o overlap, template []bool) bool {
	theirs := f.Template[o.other]
	common := 0
	for k := range o.here {
		if theirs[o.there[k]] || template != nil && template[o.here[k]] {
			common++
		}
	}
	return t.isWhole(len(o.here), o.size, len(theirs)) || t.isEnough(len(o.here)-common, o.size-common, len(theirs)-common)
}

// settle gives each item its family by the first of some divisions in which that is not widespread.
func (f *Families) settle(exact detect.Partition, divisions ...detect.UnionFind) {
	f.Family = slices.Repeat([]int{none}, len(f.Row))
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
				f.Family[item] = family[0]
			}
		}
	}
}

// rows joins the fit rows that have items of one family.
func (f *Families) rows(count int) detect.UnionFind {
	joined := detect.NewUnionFind(count)
	for item, family := range f.Family {
		if family != none {
			joined.Join(f.Row[item], f.Row[family])
		}
	}
	return joined
}

// copied lists the fit rows of which an item outside the fit is a copy.
func (f *Families) copied(t test, overlaps []overlap) (rows []int) {
	for _, o := range overlaps {
		if f.Family[o.other] != none && f.isCopy(t, o, nil) {
			rows = append(rows, f.Row[o.other])
		}
	}
	return rows
}
