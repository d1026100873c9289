package dataset

import (
	"cmp"
	"fmt"

	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Inherit fills the column options that o leaves open with those under which an earlier source was read. A column
// that one of the manifests lacks stays open, and gets a warning.
func (o Options) Inherit(paths []string, earlier Options, source Source) (_ Options, warnings []string, err error) {
	manifests, err := expand(paths)
	if err != nil {
		return o, nil, err
	}
	if earlier.IDColumn == "none" {
		o.IDColumn = cmp.Or(o.IDColumn, "none")
	}
	// The columns' names are taken from the source, since the user may have given their positions.
	wanted := o
	for i, role := range roles {
		if *earlier.columns()[i] != "" {
			*wanted.columns()[i] = cmp.Or(*o.columns()[i], source.Columns[role])
		}
	}
	inherited := wanted
	for _, manifest := range manifests {
		t, err := table.Open(manifest.Path, hints(wanted))
		if err != nil {
			return o, nil, err
		}
		t.Close()
		for i, column := range inherited.columns() {
			if at, _ := t.Find(*column); at == absent && t.Reach(*column) == absent && *column != *o.columns()[i] {
				warnings = append(warnings, fmt.Sprintf("the detectors' run had --%s-column %s, and %s has no such column; if it has another for that purpose, name it",
					roles[i], safe.Shell(*column), manifest.Path))
				*column = ""
			}
		}
	}
	return inherited, warnings, nil
}

// roles names the columns of Options.columns, as Source.Columns and the flags do.
var roles = []string{"id", "image", "text", "class", "group"}

func (o *Options) columns() []*string {
	return []*string{&o.IDColumn, &o.ImageColumn, &o.TextColumn, &o.ClassColumn, &o.GroupColumn}
}
