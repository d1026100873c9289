package detect

import (
	"cmp"
	"math"
	"slices"

	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	// An image or caption in more than this share of the rows would tie most of them into one group.
	widespread = 0.10
	// A repeat is a shortcut if its rows are at least pure in one class, and the other rows are under mixed.
	pure, mixed = 0.95, 0.80
	// Unless it is widespread, it must also be as surprising as a named shortcut, by its G statistic, and have as many
	// rows as that takes with two even classes.
	surprising, fewestRepeated = 25, 19
)

// Content is what grouping needs to know of a sample.
type Content struct {
	Class   int
	Content [2][]string // by features.Modality: a value for each image and the caption, equal where those are the same
	Tag     string      // rows with the same tag are always grouped; empty for none
}

// Repeat is an image or caption that several rows share.
type Repeat struct {
	Modality   features.Modality
	Value      string // as in Content
	Rows       []int
	Class      int  // the commonest among its rows
	InClass    int  // how many have it
	Widespread bool // too common to link its rows
	Shortcut   bool // it gives the class away
}

// GroupExact joins the rows that share an image, a caption or a tag. Groups are numbered in order of appearance,
// and repeats are listed from the largest down.
func GroupExact(rows []Content) (groups []int, repeats []Repeat) {
	sets := NewUnionFind(len(rows))
	perClass := map[int]int{}
	for _, row := range rows {
		perClass[row.Class]++
	}
	for _, tagged := range sharing(rows, func(r Content) []string { return []string{r.Tag} }) {
		sets.joinAll(tagged)
	}
	for _, m := range []features.Modality{features.Image, features.Text} {
		for value, same := range sharing(rows, func(r Content) []string { return r.Content[m] }) {
			repeat := NewRepeat(same, func(row int) int { return rows[row].Class }, perClass)
			repeat.Modality, repeat.Value = m, value
			repeats = append(repeats, repeat)
			if !repeat.Widespread {
				sets.joinAll(same)
			}
		}
	}
	slices.SortFunc(repeats, func(a, b Repeat) int {
		return cmp.Or(len(b.Rows)-len(a.Rows), a.Rows[0]-b.Rows[0], cmp.Compare(a.Modality, b.Modality), cmp.Compare(a.Value, b.Value))
	})
	return sets.numbered(), repeats
}

// Merge joins the rows that have the same number in any of some groupings. A negative number joins nothing.
func Merge(groupings ...[]int) []int {
	sets := NewUnionFind(len(groupings[0]))
	for _, groups := range groupings {
		first := map[int]int{}
		for row, group := range groups {
			if earlier, seen := first[group]; seen {
				sets.Join(earlier, row)
			} else if group >= 0 {
				first[group] = row
			}
		}
	}
	return sets.numbered()
}

// sharing lists the rows of each value that occurs more than once.
func sharing(rows []Content, values func(Content) []string) map[string][]int {
	first, shared := map[string]int{}, map[string][]int{}
	for i, row := range rows {
		for _, v := range values(row) {
			switch at, seen := first[v]; {
			case v == "":
			case !seen:
				first[v] = i
			case shared[v] == nil:
				shared[v] = []int{at, i}
			default:
				shared[v] = append(shared[v], i)
			}
		}
	}
	return shared
}

// NewRepeat describes rows that share an image or caption, or nearly so. perClass counts all rows.
//
// Our detectors never see a row's own group, but one that is trained on a random split does. To that, a large repeat of
// one class gives the class away.
func NewRepeat(rows []int, classOf func(row int) int, perClass map[int]int) Repeat {
	r := Repeat{Rows: rows}
	counts := map[int]int{}
	for _, i := range rows {
		class := classOf(i)
		counts[class]++
		if counts[class] > r.InClass {
			r.Class, r.InClass = class, counts[class]
		}
	}
	var all float64
	for _, n := range perClass {
		all += float64(n)
	}
	size, in, ofClass := float64(len(rows)), float64(r.InClass), float64(perClass[r.Class])
	g := 2 * in * math.Log(in/size*all/ofClass)
	if out := size - in; out > 0 {
		g += 2 * out * math.Log(out/size*all/(all-ofClass))
	}
	r.Widespread = size > widespread*all
	large := r.Widespread || size >= fewestRepeated && g >= surprising
	r.Shortcut = large && in >= pure*size && ofClass-in < mixed*(all-size)
	return r
}
