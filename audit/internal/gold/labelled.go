package gold

import (
	"fmt"
	"os"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Labelled is a run, or a table in its place.
type Labelled struct {
	IDs          *table.IDs
	Views, Votes []string
	Label        func(sample int, method string) analyzers.Label
	Taught       func(sample int) bool // its label comes from a rule that was learned from it
	Run          *run.Run              // nil for a table
}

// Groups gives the group of each of some samples. A table knows of none, so there each sample stands alone.
func (l *Labelled) Groups(samples []int) []int {
	groups := slices.Clone(samples)
	if l.Run != nil {
		for k, i := range samples {
			groups[k] = l.Run.Samples[i].Group
		}
	}
	return groups
}

// OpenLabelled opens a run folder, or a table with id and bias columns.
func OpenLabelled(target string) (*Labelled, error) {
	if info, err := os.Stat(target); err != nil || !info.IsDir() {
		return openTable(target)
	}
	r, err := run.Open(target)
	if err != nil {
		return nil, err
	}
	return &Labelled{
		IDs: IDs(r), Views: r.Info.Settings.Views, Votes: analyzers.Votes(), Run: r,
		Label:  func(i int, method string) analyzers.Label { return r.Label(&r.Samples[i], method) },
		Taught: func(i int) bool { return r.Samples[i].Taught },
	}, nil
}

// IDs indexes a run's samples, and knows the rows that it skipped.
func IDs(r *run.Run) *table.IDs {
	ids := table.NewIDs(len(r.Samples), func(i int) string { return r.Samples[i].ID })
	for _, skip := range r.Skipped {
		if skip.Source < len(r.Info.Sources) {
			ids.Skip(skip.ID)
		}
	}
	return ids
}

// openTable also takes a view's labels, if every row has one, as in samples.csv.
func openTable(path string) (*Labelled, error) {
	rows, err := Read(path, analyzers.Views()...)
	if err != nil {
		return nil, err
	}
	l := &Labelled{IDs: table.NewIDs(len(rows), func(i int) string { return safe.Uncell(rows[i].ID) }), Views: analyzers.Views()}
	for _, row := range rows {
		first, _ := l.IDs.Find(row.ID)
		switch {
		case row.Label == "":
			return nil, fmt.Errorf("%s: the row has no label; give it UI, MB or UT", row.Place)
		case rows[first].Label != row.Label:
			return nil, fmt.Errorf("%s: id %s has another label at %s; keep one of them", row.Place, safe.Short(row.ID), rows[first].Place)
		}
		l.Views = slices.DeleteFunc(l.Views, func(view string) bool { return row.Views[view] == "" })
	}
	l.Taught = func(i int) bool { return rows[i].Taught }
	l.Label = func(i int, method string) analyzers.Label {
		if method == "bias" {
			return rows[i].Label
		}
		return rows[i].Views[method]
	}
	return l, nil
}
