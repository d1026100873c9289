package dataset

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// reread visits the rows of manifests that were read before, numbered as Sample.Row numbers them.
func reread(ctx context.Context, sources []Source, o Options, begin func(*manifest, Source) error, visit func(int, table.Row) error) error {
	number := -1
	for _, source := range sources {
		if err := source.checkUnchanged(); err != nil {
			return err
		}
		m, err := open(ctx, source, o, source.Columns["text"] != "")
		if err != nil {
			return err
		}
		err = begin(m, source)
		if err == nil {
			err = m.Each(func(row table.Row) error {
				number++
				return cmp.Or(ctx.Err(), visit(number, row))
			})
		}
		m.Close()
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
	begin := func(m *manifest, _ Source) error {
		by = m.by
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

// Unpack makes sure that the images which some rows carry with them have paths, as they had when the rows were read.
// rows is indexed by Sample.Row, and the result by each file's own name.
func Unpack(ctx context.Context, sources []Source, o Options, rows map[int]bool) (paths map[string]string, err error) {
	var (
		column int
		hash   string
	)
	begin := func(m *manifest, source Source) error {
		column = m.image
		hash = source.Hash
		return nil
	}
	paths = map[string]string{}
	err = reread(ctx, sources, o, begin, func(number int, row table.Row) error {
		if !rows[number] {
			return nil
		}
		images, _ := ownImages(row, column)
		for _, image := range images {
			path, err := pathOf(image, hash)
			if err != nil {
				return err
			}
			paths[filepath.Base(path)] = path
		}
		return nil
	})
	return paths, err
}

func (s Source) checkUnchanged() error {
	if hash, err := table.Hash(s.Path); err != nil || hash != s.Hash {
		return fault.Errorf(err, "%s is gone or has changed since the run; put it back, name its new place with --data, or run analyze again", s.Path)
	}
	return nil
}
