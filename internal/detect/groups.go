// Package detect lays out what detectors learn from: which rows belong together, which fold each lies in, and which
// two-way problem each class is judged in.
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

// Row is what grouping needs to know of a sample.
type Row struct {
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

// Group joins the rows that share an image, a caption or a tag. Groups are numbered in order of appearance,
// and repeats are listed from the largest down.
func Group(rows []Row) (groups []int, repeats []Repeat) {
	sets := newUnions(len(rows))
	perClass := map[int]int{}
	for _, row := range rows {
		perClass[row.Class]++
	}
	for _, tagged := range sharing(rows, func(r Row) string { return r.Tag }) {
		sets.join(tagged)
	}
	for _, m := range []features.Modality{features.Image, features.Text} {
		for _, same := range sharing(rows, func(r Row) string { return r.Content[m] }) {
			repeat := judge(rows, same, perClass)
			repeat.Modality = m
			repeats = append(repeats, repeat)
			if !repeat.Widespread {
				sets.join(same)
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
	sets := newUnions(len(groupings[0]))
	for _, groups := range groupings {
		first := map[int]int{}
		for row, group := range groups {
			if earlier, seen := first[group]; seen {
				sets.join([]int{earlier, row})
			} else if group >= 0 {
				first[group] = row
			}
		}
	}
	return sets.numbered()
}

// sharing lists the rows of each value that occurs more than once, by the first of them.
func sharing(rows []Row, value func(Row) string) map[int][]int {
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

func judge(rows []Row, same []int, perClass map[int]int) Repeat {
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

// unions is a disjoint-set forest in which each set's root is its lowest member.
type unions []int

func newUnions(n int) unions {
	u := make(unions, n)
	for i := range u {
		u[i] = i
	}
	return u
}

// numbered gives each member the number of its set, in order of appearance.
func (u unions) numbered() []int {
	numbers := make([]int, len(u))
	count := 0
	for i := range u {
		if first := u.find(i); first < i {
			numbers[i] = numbers[first]
		} else {
			numbers[i] = count
			count++
		}
	}
	return numbers
}

func (u unions) find(i int) int {
	for u[i] != i {
		u[i] = u[u[i]]
		i = u[i]
	}
	return i
}

func (u unions) join(members []int) {
	for _, m := range members[1:] {
		a, b := u.find(members[0]), u.find(m)
		u[max(a, b)] = min(a, b)
	}
}
