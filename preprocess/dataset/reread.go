package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/digest"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/table"
)

// reread visits the rows of manifests that were read before, numbered as Sample.Row numbers them.
func reread(ctx context.Context, sources []Source, o Options, begin func(*table.Table, layout, Source) error, visit func(int, table.Row) error) error {
	number := -1
	for _, source := range sources {
		if hash, err := digest.File(source.Path); err != nil || hash != source.Hash {
			return fault.Errorf(err, "%s is gone or has changed since the run; put it back, name its new place with --data, or run analyze again", source.Path)
		}
		t, err := table.Open(source.Path, hints(o))
		if err != nil {
			return err
		}
		l, err := newLayout(t, o)
		if err == nil {
			err = begin(t, l, source)
		}
		if err == nil {
			err = t.Each(func(row table.Row) error {
				number++
				return cmp.Or(ctx.Err(), visit(number, row))
			})
		}
		t.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// Values reads some columns of manifests that were read with the given options. The result is indexed by Sample.Row.
func Values(ctx context.Context, sources []Source, o Options, columns []string) (values [][]string, err error) {
	o.By = columns
	var by []int
	begin := func(_ *table.Table, l layout, _ Source) error {
		by = l.by
		return nil
	}
	err = reread(ctx, sources, o, begin, func(_ int, row table.Row) error {
		cells := make([]string, len(by))
		for i, column := range by {
			cells[i] = strings.Clone(table.Whole(table.Trim(row.Cells[column])))
		}
		values = append(values, cells)
		return nil
	})
	return values, err
}

// Copy writes some rows of manifests to a new one of the same format. keep holds their images' files, by Sample.Row.
// Image cells are changed only where they would no longer lead to those files.
func Copy(ctx context.Context, sources []Source, o Options, keep map[int]string, path string) error {
	dir := filepath.Dir(path)
	moved := o.Images != "" || slices.ContainsFunc(sources, func(s Source) bool {
		namedAfterIt := strings.TrimSuffix(s.Path, filepath.Ext(s.Path)) == s.Images
		return namedAfterIt || !atomicfile.Same(filepath.Dir(s.Path), dir)
	})
	return atomicfile.Write(path, func(w io.Writer) error {
		var (
			out   *table.Writer
			first *table.Table
			image = absent
		)
		begin := func(t *table.Table, l layout, source Source) (err error) {
			if first != nil {
				if t.Family != first.Family || !slices.Equal(t.Columns, first.Columns) {
					return fmt.Errorf("%s and %s differ in format or columns, so one file cannot hold rows of both; analyze and filter them apart", first.Path, source.Path)
				}
				return nil
			}
			column := ""
			first = t
			image = l.image
			if moved && image != absent {
				column = t.Columns[image]
				if image == l.id { // as in Fakeddit, whose ids must stay
					column = "image_path"
				}
			}
			out, err = t.Rewrite(w, column)
			return err
		}
		err := reread(ctx, sources, o, begin, func(number int, row table.Row) error {
			file, kept := keep[number]
			if !kept {
				return nil
			}
			_, embedded := row.Embedded[image]
			if !moved || embedded || image == absent || file == "" {
				return out.Put(row, "")
			}
			return out.Put(row, table.PathFrom(dir, file))
		})
		if err != nil {
			return err
		}
		return out.Close()
	})
}
