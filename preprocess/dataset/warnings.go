package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

const (
	// shiftPoints is the change in a class's share, in percentage points, from which skipped rows are said to matter.
	shiftPoints = 5
	// placeholderNames is the number of files from which one picture is taken for a placeholder.
	placeholderNames = 5
)

// SkipCounts counts the skipped rows by reason, and by class.
func (s *Set) SkipCounts() (byReason, byClass map[string]int) {
	byReason, byClass = map[string]int{}, map[string]int{}
	for _, skip := range s.Skipped {
		byReason[skip.Reason]++
		if skip.Class != "" {
			byClass[skip.Class]++
		}
	}
	return byReason, byClass
}

// Warnings says what a user should know of the data before trusting a result.
func (s *Set) Warnings() []string {
	return slices.Concat(s.notes, s.warnOfSkips(), s.warnOfLackingImages(), s.warnOfPlaceholders(), s.warnOfRoundedIDs())
}

func (s *Set) warnOfSkips() (warnings []string) {
	reasons, lost, total := map[string]int{}, map[string]int{}, 0
	for _, skip := range s.Skipped {
		if skip.Faulty() {
			total++
			reasons[skip.Reason]++
			if skip.Class != "" {
				lost[skip.Class]++
			}
		}
	}
	if total == 0 {
		return nil
	}
	warning := fmt.Sprintf("%d of %d rows are skipped (%s)", total, total+len(s.Samples), Tally(reasons))
	if len(lost) > 0 {
		warning += "; by class: " + Tally(lost)
	}
	warnings = append(warnings, warning)
	if reasons[duplicate] > 0 {
		warnings = append(warnings, "only the first row of each id is kept; if the others are samples too, number the rows with --id-column none")
	}

	if len(s.Samples) == 0 {
		return warnings
	}
	kept := s.Classes()
	read := len(s.Samples)
	for _, n := range lost {
		read += n
	}
	var shifts []string
	for _, class := range slices.Sorted(maps.Keys(merged(kept, lost))) {
		before, after := figure.Percent(kept[class]+lost[class], read), figure.Percent(kept[class], len(s.Samples))
		if math.Abs(after-before) >= shiftPoints {
			shifts = append(shifts, fmt.Sprintf("%s from %s%% to %s%%", safe.Line(class), figure.Rough(before), figure.Rough(after)))
		}
	}
	if shifts != nil {
		warnings = append(warnings, "the skipped rows shift the class balance ("+strings.Join(shifts, ", ")+"), so results describe only what is left")
	}
	return warnings
}

func (s *Set) warnOfLackingImages() []string {
	n := 0
	for i := range s.Samples {
		if s.Samples[i].LacksImages {
			n++
		}
	}
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d rows name images that are missing, damaged or beyond the first %d, and are judged by their others", n, len(s.Samples), MaxImages)}
}

func merged(a, b map[string]int) map[string]int {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}

// Tally words counts by name, from the largest down.
func Tally(counts map[string]int) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s %d", safe.Line(name), counts[name])
	}
	return strings.Join(names, ", ")
}

// Placeholders holds the hashes of the pictures that lie under many names, as an "image removed" notice does.
func (s *Set) Placeholders() map[[32]byte]bool {
	hashes := map[[32]byte]bool{}
	for _, p := range s.placeholders() {
		hashes[p.first.Hash] = true
	}
	return hashes
}

// placeholder is such a picture: where it first appears, and all its paths.
type placeholder struct {
	first *Image
	paths map[string]bool
}

// placeholders lists them, from the most paths down.
func (s *Set) placeholders() (found []placeholder) {
	known := map[[32]byte]placeholder{}
	see := func(img *Image) {
		switch p, seen := known[img.Hash]; {
		case img.Bytes == 0:
		case !seen:
			known[img.Hash] = placeholder{first: img}
		case p.paths == nil:
			known[img.Hash] = placeholder{p.first, map[string]bool{p.first.Path: true, img.Path: true}}
			found = append(found, known[img.Hash])
		default:
			p.paths[img.Path] = true
		}
	}
	for i := range s.Samples {
		see(&s.Samples[i].Image)
		for k := range s.Samples[i].MoreImages {
			see(&s.Samples[i].MoreImages[k])
		}
	}
	slices.SortStableFunc(found, func(a, b placeholder) int { return len(b.paths) - len(a.paths) })
	return slices.DeleteFunc(found, func(p placeholder) bool { return len(p.paths) < placeholderNames })
}

func (s *Set) warnOfPlaceholders() []string {
	common := s.placeholders()
	if len(common) == 0 {
		return nil
	}
	warning := fmt.Sprintf("%d files hold the same picture as %s, which may be an \"image removed\" placeholder; their rows are kept",
		len(common[0].paths), safe.Line(filepath.Base(common[0].first.Path)))
	if len(common) > 1 {
		warning += fmt.Sprintf(" (%d more pictures lie under %d or more names)", len(common)-1, placeholderNames)
	}
	return []string{warning}
}

var scientific = regexp.MustCompile(`^\d[.,]\d+[eE]\+\d+$`)

func (s *Set) warnOfRoundedIDs() []string {
	at := slices.IndexFunc(s.Samples, func(sample Sample) bool { return scientific.MatchString(sample.ID) })
	if at < 0 {
		return nil
	}
	return []string{fmt.Sprintf("ids such as %s look rounded by a spreadsheet; use the original file, or save that column as text", s.Samples[at].ID)}
}

// warnOfWeights looks for a column such as filter --weights writes.
func warnOfWeights(t *table.Table) []string {
	at := slices.IndexFunc(t.Columns, func(column string) bool {
		return strings.HasSuffix(strings.TrimSuffix(table.Key(column), "s"), "weight")
	})
	if at < 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: the column %s is not used, and every row counts once; the figures under the weights are those that filter --weights prints",
		t.Path, safe.Short(t.Columns[at]))}
}
