package plan

import (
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
			p.force(repeat.Modality, repeat.Rows...)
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

// force labels the rows whose image, or caption, is itself a shortcut.
func (p *Plan) force(shortcut features.Modality, rows ...int) {
	for _, row := range rows {
		_, twice := p.Forced[row]
		switch {
		case twice: // its image and its caption are each a shortcut, so neither dominates
			p.Forced[row] = analyzers.MB
		case shortcut == features.Image:
			p.Forced[row] = analyzers.UI
		default:
			p.Forced[row] = analyzers.UT
		}
	}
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
	placed.Places = slices.Repeat([]scoring.Place{{Group: scoring.Alone}}, len(p.Rows))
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
	placed.mergeGroups()
	return &placed
}

// mergeGroups shows the rows that have a place in one joined group as one group.
func (p *Plan) mergeGroups() {
	joined := make([]int, len(p.Rows))
	for row, place := range p.Places {
		joined[row] = place.Group
	}
	p.ShownGroup = detect.Merge(p.ShownGroup, joined)
}

// contentKey is the same for a row wherever it stands, and whatever its id.
func contentKey(s *dataset.Sample) string {
	return strings.Join([]string{imageKey(s), s.Text, s.Class, s.Group}, "\x00")
}

func imageKey(s *dataset.Sample) string {
	if s.Image.Bytes == 0 { // it was not opened
		return s.Image.Path
	}
	return string(s.Image.Hash[:])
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
