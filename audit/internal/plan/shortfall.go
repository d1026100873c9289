package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// ErrTooFewGroups says that the data has too few unrelated rows, or too few classes, to fit detectors on.
var ErrTooFewGroups = errors.New("too few groups")

// shortfall is the size of a class that is left out. It is nil for the others.
type shortfall struct{ groups int }

func (s *shortfall) reason() (reason, detail string) {
	if s == nil {
		return "", ""
	}
	return "class too small", fmt.Sprintf("it has %d groups to learn from, and %d are needed", s.groups, minimum)
}

// smallClasses finds the classes to leave out, and refuses to go on if too little would remain.
func (p *Plan) smallClasses() (map[string]*shortfall, error) {
	small := map[string]*shortfall{}
	for class, n := range p.GroupCounts {
		if n < minimum {
			small[class] = &shortfall{n}
		}
	}
	for _, set := range p.Sets() {
		if len(set.Samples) == 0 {
			return nil, set.Unusable()
		}
	}
	learner, wayOut := p.Data, "add data, or fit the detectors on other data with --train"
	if p.Train != nil {
		learner, wayOut = p.Train, "give --train more data"
	}
	path, classes := learner.Sources[0].Path, learner.Classes()
	switch {
	case len(classes) == 1:
		return nil, fault.Errorf(ErrTooFewGroups, "%s: the usable rows have only one class (%s) and detectors need two%s; check --class-column, %s",
			path, dataset.Tally(classes), because(lostRows(learner)), wayOut)
	case len(p.GroupCounts)-len(small) < 2:
		causes := slices.Concat(lostRows(learner), joinedRows(learner, small))
		return nil, fault.Errorf(ErrTooFewGroups, "%s: detectors need two classes with at least %d groups of unrelated rows each, and there are %s%s; %s",
			path, minimum, dataset.Tally(p.GroupCounts), because(causes), wayOut)
	case !slices.ContainsFunc(p.Data.Samples, func(s dataset.Sample) bool { return small[s.Class] == nil }):
		return nil, fault.Errorf(ErrTooFewGroups, "%s: none of its classes (%s) can be learned from %s (%s); give both the same class names",
			p.Data.Sources[0].Path, dataset.Tally(p.Data.Classes()), path, dataset.Tally(classes))
	}
	return small, nil
}

func because(causes []string) string {
	if causes == nil {
		return ""
	}
	return ", because " + strings.Join(causes, " and ")
}

// lostRows says where the rows of the manifests went, if not all are in the set.
func lostRows(set *dataset.Set) (causes []string) {
	if len(set.Samples)+len(set.Skipped) < set.Rows() {
		causes = append(causes, fmt.Sprintf("--limit keeps %d of %d rows", len(set.Samples), set.Rows()))
	}
	faults, unchosen := map[string]int{}, 0
	for _, skip := range set.Skipped {
		if skip.Faulty() {
			faults[skip.Reason]++
		} else {
			unchosen++
		}
	}
	if unchosen > 0 {
		causes = append(causes, fmt.Sprintf("--classes leaves %d rows out", unchosen))
	}
	if len(faults) > 0 {
		causes = append(causes, fmt.Sprintf("%d rows are skipped (%s)", len(set.Skipped)-unchosen, dataset.Tally(faults)))
	}
	return causes
}

// joinedRows says what has made few groups of the small classes' rows.
func joinedRows(set *dataset.Set, small map[string]*shortfall) (causes []string) {
	ties := []struct {
		cause string
		key   func(*dataset.Sample) string
	}{
		{"--group-column joins %d rows by %d values", func(s *dataset.Sample) string { return s.Group }},
		{"%d rows repeat the same %d captions", func(s *dataset.Sample) string { return captionKey(s.Text) }},
		{"%d rows repeat the same %d images", imageKey},
	}
	for _, tie := range ties {
		uses := map[string]int{}
		for i := range set.Samples {
			if s := &set.Samples[i]; small[s.Class] != nil {
				uses[tie.key(s)]++
			}
		}
		delete(uses, "")
		rows, values := 0, 0
		for _, n := range uses {
			if n > 1 {
				rows += n
				values++
			}
		}
		if rows > 0 {
			causes = append(causes, fmt.Sprintf(tie.cause, rows, values))
		}
	}
	return causes
}
