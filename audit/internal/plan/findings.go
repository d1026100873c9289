package plan

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// What becomes of a class that has fewer groups than these.
const (
	enough   = 250 // its bias is under-reported
	reliable = 50  // its result is unreliable
	minimum  = 10  // it is left out
)

const listedRepeats = 20

// Warnings says where the data is too small or too repetitive for the result to be taken as it stands.
func (p *Plan) Warnings() (warnings []string) {
	tiers := []struct {
		from, under int
		outcome     string
	}{
		{0, minimum, "these classes are left out of an analysis"},
		{minimum, reliable, "the result for these classes is unreliable"},
		{reliable, enough, "bias in these classes is under-reported"},
	}
	if p.Places != nil { // near copies show too late to leave a class out
		tiers = tiers[1:]
		tiers[0].from = 0
	}
	for _, tier := range tiers {
		found := map[string]int{}
		for class, n := range p.GroupCounts {
			if n >= tier.from && n < tier.under {
				found[class] = n
			}
		}
		if len(found) > 0 {
			warnings = append(warnings, fmt.Sprintf("under %d groups to learn from (%s): %s", tier.under, dataset.Tally(found), tier.outcome))
		}
	}
	learnedRows := len(p.Rows)
	if p.Train != nil {
		learnedRows -= p.dataRows
	}
	for _, r := range p.learned {
		if !r.Widespread {
			break
		}
		what := fmt.Sprintf("%d of %d rows have the same %s (%s)", len(r.Rows), learnedRows, [2]string{"image", "caption"}[r.Modality], safe.Short(p.example(r, true)))
		if r.Shortcut {
			warnings = append(warnings, fmt.Sprintf("%s, and %d of them are %s: that is itself a shortcut, so they have the kind repeat and the detectors leave them out",
				what, r.InClass, safe.Line(p.Classes[r.Class])))
		} else {
			warnings = append(warnings, what+": too many to keep in one fold, so a detector may have seen it in other rows")
		}
	}
	if p.tangled > 0 {
		warnings = append(warnings, fmt.Sprintf("near copies of pictures and of captions form a web that is too large for one group, so pictures went first; "+
			"%d of the %d rows learned from are apart from copies of their caption, which may overstate UT", p.tangled, len(p.Fit)))
	}
	if o := p.Overlap(); o != nil && o.Images+o.Captions > 0 {
		warnings = append(warnings, fmt.Sprintf("of %d rows, %d share their image and %d their caption with the training data; each is scored by weights that never saw its group",
			o.Rows, o.Images, o.Captions))
	}
	if o := p.Overlap(); o != nil && o.NearCopies > 0 {
		warnings = append(warnings, fmt.Sprintf("of %d labelled rows, %d are near copies of rows in the training data; each is scored without those rows", len(p.Label), o.NearCopies))
	}
	if n := p.NearCopies(); n > 0 && p.Borrows() {
		warnings = append(warnings, fmt.Sprintf("of %d labelled rows, %d are copies or near copies of rows that the detectors were made on; each has the flag near-copy, and is scored without those rows", len(p.Label), n))
	}
	return warnings
}

func (p *Plan) example(r detect.Repeat, short bool) string {
	s := p.Samples[r.Rows[0]]
	if r.Modality == features.Text {
		return s.Text
	}
	path := s.Images()[slices.Index(imageKeys(s), r.Value)].Path
	if short {
		return filepath.Base(path)
	}
	return path
}

// Repeats lists the images and captions that most rows share.
func (p *Plan) Repeats() []run.Repeat {
	listed := []run.Repeat{}
	for _, r := range p.repeats[:min(len(p.repeats), listedRepeats)] {
		listed = append(listed, run.Repeat{
			Modality: r.Modality.String(), Example: p.example(r, false), Rows: len(r.Rows),
			Class: p.Classes[r.Class], InClass: r.InClass, Shortcut: r.Shortcut,
		})
	}
	return listed
}

// Overlap counts the rows that have a twin in the training data. It is nil without any such data.
func (p *Plan) Overlap() *run.Overlap {
	if p.Train == nil {
		return nil
	}
	shared := [2]map[int]bool{{}, {}}
	for _, r := range p.repeats {
		inData, _ := slices.BinarySearch(r.Rows, p.dataRows)
		for k := 0; k < inData && inData < len(r.Rows); k++ {
			shared[r.Modality][r.Rows[k]] = true
		}
	}
	return &run.Overlap{Rows: p.dataRows, NearCopies: p.NearCopies(), Images: len(shared[features.Image]), Captions: len(shared[features.Text])}
}

// NearCopies counts the rows to label that are near copies of a fit row.
func (p *Plan) NearCopies() int {
	return p.countLabelled(func(place scoring.Place) bool { return place.NearCopy })
}

func (p *Plan) countLabelled(counts func(scoring.Place) bool) (n int) {
	for _, row := range p.Label {
		if p.Places != nil && counts(p.Places[row]) {
			n++
		}
	}
	return n
}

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
		{"%d rows repeat the same %d images", func(s *dataset.Sample) string { return imageKey(s.Image) }},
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
