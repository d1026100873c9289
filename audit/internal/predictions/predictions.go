// Package predictions scores the benefit view from the probabilities of a user's own detector.
package predictions

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// tolerance allows for probabilities that were rounded to two decimals, or computed in half precision.
const tolerance = 0.011

var conditions = []string{"image", "text", "both"}

// entry is one sample's rows, by condition.
type entry struct {
	lines [3]int
	p     [3][]float64 // by column of probabilities
}

type file struct {
	*table.Table
	id, condition int
	columns       []int          // of probabilities
	classes       map[string]int // each class's place in columns
}

var hints = table.Hints{Known: []string{"id", "condition"}}

// Recognise tells whether a file has the columns of predictions.
func Recognise(path string) bool {
	t, err := table.Open(path, hints)
	if err != nil {
		return false
	}
	defer t.Close()
	id, _ := t.Find("id")
	condition, _ := t.Find("condition")
	return id >= 0 && condition >= 0
}

// Scored is what a file of predictions says of a data set.
type Scored struct {
	ByID   map[string]analyzers.Scores // of the samples that it has predictions for
	Rivals map[string][]string         // by id, as run.Sample has them
	Chance float64                     // one in the number of classes that the detector chooses among
	// Of gives a class's probabilities for one of those samples, by its place in the data set.
	Of func(sample int, class string) analyzers.Values
}

// Read reads a file of predictions.
func Read(path string, data *dataset.Set) (*Scored, error) {
	t, err := table.Open(path, hints)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	f, err := layOut(t, data)
	if err != nil {
		return nil, err
	}
	ids := table.NewIDs(len(data.Samples), func(i int) string { return data.Samples[i].ID })
	for _, skip := range data.Skipped {
		ids.Skip(skip.ID)
	}
	entries := make([]entry, len(data.Samples))
	err = t.Each(func(row table.Row) error {
		if err := f.add(row, ids, entries); err != nil {
			return fmt.Errorf("%s line %d: %w", path, row.Line, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	scored := &Scored{ByID: map[string]analyzers.Scores{}, Rivals: map[string][]string{}, Chance: 1 / float64(max(2, len(f.columns)))}
	scored.Of = func(sample int, class string) analyzers.Values { return entries[sample].byClass()[f.classes[class]] }
	for i, e := range entries {
		s := &data.Samples[i]
		if slices.Max(e.lines[:]) == 0 {
			continue
		}
		if lacking := slices.Index(e.lines[:], 0); lacking >= 0 {
			return nil, fmt.Errorf("%s line %d: id %s has no row for the condition %s; give each id one for image, text and both",
				path, slices.Max(e.lines[:]), safe.Short(s.ID), conditions[lacking])
		}
		scored.ByID[s.ID] = analyzers.ScoreGiven(e.byClass(), f.classes[s.Class], scored.Chance)
		scored.Rivals[s.ID] = f.named(analyzers.Rivals(e.byClass(), f.classes[s.Class]))
	}
	if len(scored.ByID) == 0 {
		return nil, fmt.Errorf("%s has no predictions for any usable row of %s; check that both describe the same data", path, data.Sources[0].Path)
	}
	return scored, nil
}

// named gives the classes of the data that have the given places among the columns.
func (f *file) named(places []int) []string {
	names := []string{}
	for class, place := range f.classes {
		if slices.Contains(places, place) {
			names = append(names, class)
		}
	}
	slices.Sort(names)
	return names
}

// layOut finds a column for each class, by the class's name or by what the manifest writes for it.
func layOut(t *table.Table, data *dataset.Set) (*file, error) {
	f := &file{Table: t, classes: map[string]int{}}
	find := func(names ...string) (int, error) {
		column, err := t.Find(names...)
		if err == nil && column < 0 {
			err = fmt.Errorf("%s: no column %s among %s; predictions need id, condition, and p_<class> for each class", t.Path, safe.Short(names[0]), safe.List(t.Named()))
		}
		return column, err
	}
	var err error
	if f.id, err = find("id"); err != nil {
		return nil, err
	}
	if f.condition, err = find("condition"); err != nil {
		return nil, err
	}
	for i, name := range t.Columns {
		if strings.HasPrefix(strings.ToLower(name), "p_") {
			f.columns = append(f.columns, i)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(data.Classes())) {
		names := []string{"p_" + class}
		for _, source := range data.Sources {
			for value, mapped := range source.Classes {
				if mapped == class {
					names = append(names, "p_"+value)
				}
			}
		}
		column, err := find(names...)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(f.columns, column) { // it is spelled "p real", say
			f.columns = append(f.columns, column)
		}
		f.classes[class] = slices.Index(f.columns, column)
	}
	return f, nil
}

func (f *file) add(row table.Row, ids *table.IDs, entries []entry) error {
	if row.Fault != "" {
		return errors.New(row.Fault)
	}
	id, named := table.Trim(row.Cells[f.id]), table.Trim(row.Cells[f.condition])
	sample, found := ids.Find(id)
	if !found {
		return fmt.Errorf("the data has no id %s, and its ids look like %s; correct it", safe.Short(id), safe.Short(ids.Example()))
	}
	condition := slices.Index(conditions, strings.ToLower(named))
	if condition < 0 {
		return fmt.Errorf("the condition %s is not known; use image, text or both", safe.Short(named))
	}
	p, sum := make([]float64, len(f.columns)), 0.0
	for k, column := range f.columns {
		cell := table.Trim(row.Cells[column])
		v, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		if err != nil || !(v >= 0 && v <= 1) {
			return fmt.Errorf("%s is %s, which is no probability; write a number from 0 to 1", safe.Line(f.Columns[column]), safe.Short(cell))
		}
		p[k] = v
		sum += v
	}
	if math.Abs(sum-1) > tolerance {
		return fmt.Errorf("the probabilities sum to %.4g and not to 1; write the softmax over all classes", sum)
	}
	if sample == table.SkippedID {
		return nil
	}
	e := &entries[sample]
	if e.lines[condition] != 0 {
		return fmt.Errorf("id %s has the condition %s at line %d too; keep one of the rows", safe.Short(id), named, e.lines[condition])
	}
	e.lines[condition] = row.Line
	e.p[condition] = p
	return nil
}

func (e entry) byClass() []analyzers.Values {
	values := make([]analyzers.Values, len(e.p[0]))
	for k := range values {
		values[k] = analyzers.Values{Image: e.p[0][k], Text: e.p[1][k], Both: e.p[2][k]}
	}
	return values
}
