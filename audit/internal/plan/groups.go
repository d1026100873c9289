package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// groupTogether is for a data set that detectors learn from itself.
func (p *Plan) groupTogether() {
	for i, group := range p.ShownGroup {
		p.Rows[i].Group = group
	}
	p.learned = p.repeats
	for _, repeat := range p.repeats {
		if repeat.Shortcut {
			p.force(repeat.Modality, repeat.Value, repeat.Rows...)
		}
	}
}

// groupApart groups the training rows by themselves, and then looks each other row up among them.
func (p *Plan) groupApart(content []detect.Content) {
	var groups, rows []int
	groups, p.learned = detect.GroupExact(content[p.dataRows:])
	for k, group := range groups {
		p.Rows[p.dataRows+k].Group = group
		rows = append(rows, p.dataRows+k)
	}
	for _, repeat := range p.learned {
		for k := range repeat.Rows {
			repeat.Rows[k] += p.dataRows
		}
	}
	p.lookUp(p.remember(rows))
}

// force labels the rows whose image, or caption, is itself a shortcut. name tells it from other such.
func (p *Plan) force(shortcut features.Modality, name string, rows ...int) {
	for _, row := range rows {
		names := p.repeated[row]
		names[shortcut] = name
		p.repeated[row] = names
		switch {
		case names[features.Text] == "":
			p.Forced[row] = analyzers.UI
		case names[features.Image] == "":
			p.Forced[row] = analyzers.UT
		default: // each is a shortcut, so neither dominates
			p.Forced[row] = analyzers.MB
		}
	}
}

// Repeated is an image or caption that gives a class away by recurring, the same or nearly so.
type Repeated struct {
	Modality features.Modality
	name     string
}

// RepeatsOf lists those of a row.
func (p *Plan) RepeatsOf(row int) (repeats []Repeated) {
	for m, name := range p.repeated[row] {
		if name != "" {
			repeats = append(repeats, Repeated{features.Modality(m), name})
		}
	}
	return repeats
}

func (p *Plan) countGroups(groupOf func(row int) int) {
	counts := map[string]int{}
	for _, class := range p.Classes {
		counts[class] = 0
	}
	counted := map[[2]int]bool{}
	for _, row := range p.eligible {
		if key := [2]int{p.Rows[row].Class, groupOf(row)}; !counted[key] {
			counted[key] = true
			counts[p.Samples[row].Class]++
		}
	}
	p.GroupCounts = counts
}

// WithPlaces returns the plan with what the features have shown: which rows are near copies, and so one group.
// results are those of the rows to label.
func (p *Plan) WithPlaces(groups *scoring.Groups, results []scoring.Result) *Plan {
	if p.Borrows() {
		return p.withBorrowedPlaces(results)
	}
	placed := *p
	placed.tangled = groups.Tangled
	placed.Places = slices.Repeat([]scoring.Place{scoring.Unrelated}, len(p.Rows))
	for i, row := range groups.Rows {
		placed.Places[row] = groups.Place(i)
	}
	placed.countGroups(func(row int) int {
		if joined, inFit := groups.Joining(p.Rows[row].Group); inFit {
			return joined
		}
		return len(p.Rows) + p.Rows[row].Group
	})
	for i, row := range p.Label {
		placed.Places[row] = results[i].Place
	}
	placed.settle()
	return &placed
}

// settle shows the rows that have a place in one joined group as one group, and labels those that are in a repeat.
func (p *Plan) settle() {
	p.Forced, p.repeated = maps.Clone(p.Forced), maps.Clone(p.repeated)
	joined := make([]int, len(p.Rows))
	for row, place := range p.Places {
		joined[row] = place.Group
		for m, repeat := range place.Repeats {
			if repeat != scoring.Alone {
				p.force(features.Modality(m), fmt.Sprint("\xffalike ", repeat), row) // no caption begins so
			}
		}
	}
	p.ShownGroup = detect.Merge(p.ShownGroup, joined)
}

// Copies numbers, from 1, the sets of rows that exact or true copies connect. It is 0 for a row that has none.
func (p *Plan) Copies() []int {
	sets := detect.NewUnionFind(len(p.Rows))
	for _, repeat := range p.repeats {
		for _, row := range repeat.Rows {
			if !repeat.Widespread {
				sets.Join(row, repeat.Rows[0])
			}
		}
	}
	exact, changed := make([]int, len(p.Rows)), make([]int, len(p.Rows))
	for row, place := range p.Places {
		exact[row], changed[row] = sets.Root(row), place.Copies
	}
	numbers := make([]int, len(p.Rows))
	for set, rows := range detect.NewPartition(detect.Merge(exact, changed)).Members {
		for k := 0; k < len(rows) && len(rows) > 1; k++ {
			numbers[rows[k]] = 1 + set
		}
	}
	return numbers
}

// contentKey is the same for a row wherever it stands, and whatever its id.
func contentKey(s *dataset.Sample) string {
	return strings.Join(append(imageKeys(s), s.Text, s.Class, s.Group), "\x00")
}

func imageKeys(s *dataset.Sample) (keys []string) {
	for _, img := range s.Images() {
		keys = append(keys, imageKey(img))
	}
	return keys
}

func imageKey(img dataset.Image) string {
	if img.Bytes == 0 { // it was not opened
		return img.Path
	}
	return string(img.Hash[:])
}

// captionKey is the same for captions that differ only in letter case, punctuation and spacing.
func captionKey(text string) string {
	key := strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)), " ")
	if key == "" || key == text {
		return text
	}
	return key
}
