package detect

import (
	"cmp"
	"slices"

	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	// An image or caption in more than this share of the rows would tie most of them into one group.
	widespread = 0.10
	// Such a repeat is a shortcut if its rows are at least pure in one class, and the other rows are under mixed.
	pure, mixed = 0.95, 0.80
)

// Content is what grouping needs to know of a sample.
type Content struct {
	Class   int
	Content [2]string // by features.Modality: equal for the same image, or the same caption
	Tag     string    // rows with the same tag are always grouped; empty for none
}

// Repeat is an image or caption that several rows share.
type Repeat struct {
	Modality   features.Modality
	Rows       []int
	Class      int  // the commonest among its rows
	InClass    int  // how many have it
	Widespread bool // too common to link its rows
	Shortcut   bool // widespread, and gives the class away
}

// GroupExact joins the rows that share an image, a caption or a tag. Groups are numbered in order of appearance,
// and repeats are listed from the largest down.
func GroupExact(rows []Content) (groups []int, repeats []Repeat) {
	sets := NewUnionFind(len(rows))
	perClass := map[int]int{}
	for _, row := range rows {
		perClass[row.Class]++
	}
	for _, tagged := range sharing(rows, func(r Content) string { return r.Tag }) {
		sets.joinAll(tagged)
	}
	for _, m := range []features.Modality{features.Image, features.Text} {
		for _, same := range sharing(rows, func(r Content) string { return r.Content[m] }) {
			repeat := describeRepeat(rows, same, perClass)
			repeat.Modality = m
			repeats = append(repeats, repeat)
			if !repeat.Widespread {
				sets.joinAll(same)
			}
		}
	}
	slices.SortFunc(repeats, func(a, b Repeat) int {
		return cmp.Or(len(b.Rows)-len(a.Rows), a.Rows[0]-b.Rows[0], cmp.Compare(a.Modality, b.Modality))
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

// sharing lists the rows of each value that occurs more than once, by the first of them.
func sharing(rows []Content, value func(Content) string) map[int][]int {
	first, shared := map[string]int{}, map[int][]int{}
	for i, row := range rows {
		v := value(row)
		if v == "" {
			continue
		}
		switch at, seen := first[v]; {
		case !seen:
			first[v] = i
		case shared[at] == nil:
			shared[at] = []int{at, i}
		default:
			shared[at] = append(shared[at], i)
		}
	}
	return shared
}

func describeRepeat(rows []Content, same []int, perClass map[int]int) Repeat {
	r := Repeat{Rows: same, Widespread: float64(len(same)) > widespread*float64(len(rows))}
	counts := map[int]int{}
	for _, i := range same {
		class := rows[i].Class
		counts[class]++
		if counts[class] > r.InClass {
			r.Class, r.InClass = class, counts[class]
		}
	}
	r.Shortcut = r.Widespread && float64(r.InClass) >= pure*float64(len(same)) &&
		float64(perClass[r.Class]-r.InClass) < mixed*float64(len(rows)-len(same))
	return r
}
