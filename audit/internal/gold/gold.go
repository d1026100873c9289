// Package gold reads tables of bias labels.
package gold

import (
	"fmt"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Rating is one row of a table of labels.
type Rating struct {
	ID        string
	Label     analyzers.Label // empty for "cannot tell"
	Annotator string          // empty if the table does not say
	ByModel   bool            // the model column names its annotator, as in the files that ask writes
	Views     map[string]analyzers.Label
	Taught    bool   // as in the samples.csv of a learned rule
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
	wanted := [][]string{{"id"}, {"bias", "label"}, {"annotator"}, {"model"}, {"taught"}} // each with its other names
	for _, view := range views {
		wanted = append(wanted, []string{view})
	}
	for _, names := range wanted {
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
		r.ByModel = r.Annotator != "" && r.Annotator == cell("model")
		r.Taught = table.Key(cell("taught")) == "true"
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
		err = fault.Errorf(table.ErrEmpty, "%s has a header and no rows; check that it was saved whole", path)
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
