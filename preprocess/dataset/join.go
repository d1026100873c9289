package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// A join takes the columns that a manifest lacks from a second table, in whose folder the images lie.
type join struct {
	of      string   // whose table it is, for messages
	file    string   // its name
	folders []string // where it may be, below --images or below any folder above the manifest
	key     string   // its column of ids
	takes   []taken
}

// taken is a column of the second table, and the manifest's column that says from which row.
type taken struct{ column, by string }

// find returns the folder of the second table.
func (j *join) find(manifest, images string) (string, error) {
	starts := []string{images}
	if images == "" {
		starts = []string{filepath.Dir(manifest)}
		for range maxDepth {
			starts = append(starts, filepath.Join(starts[len(starts)-1], ".."))
		}
	}
	for _, start := range starts {
		for _, folder := range j.folders {
			if dir := filepath.Join(start, folder); exists(filepath.Join(dir, j.file)) {
				return dir, nil
			}
		}
	}
	// A name as common as data.json is trusted only where the user points, or beside the manifest.
	if exists(filepath.Join(starts[0], j.file)) {
		return starts[0], nil
	}
	return "", fault.Errorf(fs.ErrNotExist, "%s takes its captions and images from %s's %s, which was not found; name its folder with --images", manifest, j.of, j.file)
}

// extend gives t the columns. The second table may have millions of rows, so only those that t asks for are kept.
func (j *join) extend(ctx context.Context, t *table.Table, dir string, hints table.Hints) error {
	var columns, by []string
	for _, take := range j.takes {
		columns = append(columns, take.column)
		by = append(by, take.by)
	}
	found := map[string][]string{} // by id
	err := eachOf(ctx, t.Path, hints, by, func(ids []string) {
		for _, id := range ids {
			found[idText(id)] = nil
		}
	})
	if err != nil {
		return err
	}
	other := slices.Concat([]string{j.key}, columns)
	err = eachOf(ctx, filepath.Join(dir, j.file), table.Hints{}, other, func(cells []string) {
		if _, wanted := found[idText(cells[0])]; wanted {
			found[idText(cells[0])] = cells[1:]
		}
	})
	if err != nil {
		return err
	}
	places, err := placesOf(t, by)
	if err != nil {
		return err
	}
	first := len(t.Columns)
	t.Extend(columns, func(cells []string) {
		for k, place := range places {
			if values := found[idText(cells[place])]; values != nil {
				cells[first+k] = values[k]
			}
		}
	})
	return nil
}

func idText(cell string) string { return strings.Clone(table.Whole(table.Trim(cell))) }

// eachOf visits some columns of a table's sound rows.
func eachOf(ctx context.Context, path string, hints table.Hints, columns []string, visit func(cells []string)) error {
	t, err := table.Open(path, hints)
	if err != nil {
		return err
	}
	defer t.Close()
	places, err := placesOf(t, columns)
	if err != nil {
		return err
	}
	return t.Each(func(row table.Row) error {
		cells := make([]string, len(places))
		for k, place := range places {
			cells[k] = row.Cells[place]
		}
		if row.Fault == "" {
			visit(cells)
		}
		return ctx.Err()
	})
}

func placesOf(t *table.Table, columns []string) (places []int, err error) {
	for _, column := range columns {
		place, err := t.Find(column)
		if place == absent {
			return nil, cmp.Or(err, fmt.Errorf("%s: no column %q among %s; name the folder of the right file with --images", t.Path, column, safe.List(t.Named())))
		}
		places = append(places, place)
	}
	return places, nil
}
