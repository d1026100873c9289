// Package gold reads tables of bias labels.
package gold

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/table"
)

// Rating is one row of a table of labels.
type Rating struct {
	ID        string
	Label     analyzers.Label // empty for "cannot tell"
	Annotator string          // empty if the table does not say
	Views     map[string]analyzers.Label
	Place     string // file and line, for messages
}

// Read reads a table with id and bias columns. views names further columns of labels to read if they are there.
func Read(path string, views ...string) ([]Rating, error) {
	t, err := table.Open(path, table.Hints{Known: []string{"id", "bias", "label", "annotator"}})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	columns := map[string]int{}
	for _, names := range slices.Concat([][]string{{"id"}, {"bias", "label"}, {"annotator"}}, slices.Collect(slices.Chunk(views, 1))) {
		if columns[names[0]], err = t.Find(names...); err != nil {
			return nil, err
		}
	}
	for _, needed := range []string{"id", "bias"} {
		if columns[needed] < 0 {
			return nil, fmt.Errorf("%s: no %s column among %s; a table of labels needs id and bias", path, needed, safe.List(t.Named()))
		}
	}

	var ratings []Rating
	err = t.Each(func(row table.Row) (err error) {
		cell := func(name string) string {
			if columns[name] < 0 {
				return ""
			}
			return table.Trim(row.Cells[columns[name]])
		}
		r := Rating{ID: cell("id"), Annotator: cell("annotator"), Place: fmt.Sprintf("%s line %d", path, row.Line)}
		switch {
		case row.Fault != "":
			return fmt.Errorf("%s: %s", r.Place, row.Fault)
		case r.ID == "":
			return fmt.Errorf("%s: the id is blank; fill it in, or delete the row", r.Place)
		}
		if r.Label, err = parse(cell("bias"), r.Place); err != nil {
			return err
		}
		for _, view := range views {
			if label, ok := analyzers.ParseLabel(cell(view)); ok {
				if r.Views == nil {
					r.Views = map[string]analyzers.Label{}
				}
				r.Views[view] = label
			}
		}
		ratings = append(ratings, r)
		return nil
	})
	if err == nil && len(ratings) == 0 {
		err = fmt.Errorf("%s has a header and no rows; check that it was saved whole", path)
	}
	return ratings, err
}

func parse(text, place string) (analyzers.Label, error) {
	if label, ok := analyzers.ParseLabel(text); ok {
		return label, nil
	}
	if key := table.Key(text); table.Missing(text) || text == "?" || key == "cannottell" || key == "canttell" {
		return "", nil
	}
	return "", fmt.Errorf(`%s: %s is not a bias label; use UI, MB, UT or "cannot tell"`, place, safe.Short(text))
}

// Verdicts is what the annotators together say of a run's samples.
type Verdicts struct {
	Samples []int             // those that have a majority, as indices of the run's
	Labels  []analyzers.Label // of each of Samples
	Units   [][3]int          // for every sample with a rating: how many gave each label

	Annotators int
	NoMajority int // samples on which no label has over half of the ratings
	CannotTell int // samples that nobody could label
	Skipped    int // ids whose rows the run skipped
}

// Collect reads gold files and matches them to a run. Without an annotator column, each file is one annotator.
func Collect(paths []string, ids *table.IDs) (*Verdicts, error) {
	type key struct {
		sample    int
		annotator string
	}
	given, tallies := map[key]Rating{}, map[int][3]int{}
	annotators, skipped := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		ratings, err := Read(path)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(ratings, func(r Rating) bool { _, found := ids.Find(r.ID); return found }) {
			return nil, fmt.Errorf("%s: neither id %s nor any other in the file is among the run's, which look like %s; use gold for the same data",
				ratings[0].Place, safe.Short(ratings[0].ID), safe.Short(ids.Example()))
		}
		for _, r := range ratings {
			sample, found := ids.Find(r.ID)
			if !found {
				return nil, fmt.Errorf("%s: the run has no sample with id %s; correct the id, or analyze without --sample or --limit", r.Place, safe.Short(r.ID))
			}
			if sample == table.SkippedID {
				skipped[r.ID] = true
				continue
			}
			k := key{sample, "name " + strings.ToLower(r.Annotator)}
			if r.Annotator == "" {
				k.annotator = "file " + filepath.Clean(path)
			}
			if earlier, twice := given[k]; twice && earlier.Label != r.Label {
				return nil, fmt.Errorf("%s: id %s has another label at %s; keep one of them, or tell their authors apart in an annotator column",
					r.Place, safe.Short(r.ID), earlier.Place)
			} else if twice {
				continue
			}
			tally := tallies[sample]
			if r.Label != "" {
				tally[r.Label.Index()]++
			}
			given[k], tallies[sample], annotators[k.annotator] = r, tally, true
		}
	}

	v := &Verdicts{Annotators: len(annotators), Skipped: len(skipped)}
	for _, sample := range slices.Sorted(maps.Keys(tallies)) {
		v.add(sample, tallies[sample])
	}
	if len(v.Samples) == 0 {
		return nil, fmt.Errorf("%s: no sample has a majority label (%d tied, %d \"cannot tell\", %d skipped by the run); add ratings",
			strings.Join(paths, ", "), v.NoMajority, v.CannotTell, v.Skipped)
	}
	return v, nil
}

func (v *Verdicts) add(sample int, tally [3]int) {
	v.Units = append(v.Units, tally)
	total, most := tally[0]+tally[1]+tally[2], slices.Max(tally[:])
	switch {
	case total == 0:
		v.CannotTell++
	case 2*most <= total:
		v.NoMajority++
	default:
		v.Samples, v.Labels = append(v.Samples, sample), append(v.Labels, analyzers.Labels()[slices.Index(tally[:], most)])
	}
}
