package dataset

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Chosen is a row to copy, as it was when it was analysed.
type Chosen struct {
	Images []string
	Text   string
}

// Copy writes some rows of manifests to a new one of the same format. keep holds them by Sample.Row.
// Image cells are changed only where they would no longer lead to those files. What the rows had from outside, such as
// the class of CLASS=FILE, is written into them.
func Copy(ctx context.Context, sources []Source, o Options, keep map[int]Chosen, file string) error {
	c := &copier{options: o, dir: filepath.Dir(file), keys: map[string]bool{}}
	c.moved = o.Images != "" || slices.ContainsFunc(sources, func(s Source) bool {
		// The folder of the images may have been found by the manifest's name, which the copy does not have.
		byName := ownName(s.Path) == s.Images || s.Class != "" && !disk.Same(s.Images, c.dir)
		return byName || !disk.Same(filepath.Dir(s.Path), c.dir)
	})
	c.classes = slices.ContainsFunc(sources, func(s Source) bool { return s.Class != "" })
	return disk.Write(file, func(w io.Writer) error {
		begin := func(m *manifest, _ Source) error { return c.begin(w, m) }
		err := reread(ctx, sources, o, begin, func(number int, row table.Row) error {
			if chosen, kept := keep[number]; kept {
				return c.put(row, chosen)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return c.out.Close()
	})
}

// CheckCopy refuses manifests whose rows Copy could not write into one file. It reads only their headers.
func CheckCopy(ctx context.Context, sources []Source, o Options) error {
	var first *manifest
	for _, source := range sources {
		if err := source.checkUnchanged(); err != nil {
			return err
		}
		m, err := open(ctx, source, o, false)
		if err != nil {
			return err
		}
		m.Close()
		first = cmp.Or(first, m)
		if err := first.CheckJoin(m.Table); err != nil {
			return err
		}
	}
	return nil
}

type copier struct {
	options Options
	dir     string
	moved   bool // the image cells must be written anew
	classes bool // some manifest's class is not in its rows

	first, current *manifest
	keys           map[string]bool // that have been written, in a format that tells rows apart by them
	out            *table.Writer
	cells          []func(row table.Row, images []string) string // one for each column that out may change
}

// begin starts the copy at the first manifest, and checks that each later one is like it.
func (c *copier) begin(w io.Writer, m *manifest) (err error) {
	c.current = m
	if c.first != nil {
		return c.first.CheckJoin(m.Table)
	}
	c.first = m
	var columns []string
	change := func(column string, cell func(row table.Row, images []string) string) {
		columns = append(columns, column)
		c.cells = append(c.cells, cell)
	}
	if m.joined != "" {
		change(m.Name(m.text), func(row table.Row, _ []string) string { return row.Cells[m.text] })
	}
	switch {
	case m.image == absent, !c.moved && m.joined == "", m.Family == "WebDataset":
	case m.image == m.id: // as in Fakeddit, whose ids must stay
		change("image_path", c.imageCell)
	default: // a dotted name becomes a column, which then counts before the nested field
		change(m.Name(m.image), c.imageCell)
	}
	if c.classes {
		change(c.classColumn(), func(table.Row, []string) string { return c.current.given })
	} else if m.class == absent && m.Family == table.FolderFormat {
		change("label", func(row table.Row, _ []string) string { return folderClass(cellText(row.Cells[m.image])) })
	}
	c.out, err = m.Rewrite(w, columns...)
	return err
}

// classColumn is the one from which the copy's classes will be read.
func (c *copier) classColumn() string {
	at, _ := c.first.Find(slices.Concat([]string{c.options.ClassColumn}, c.first.benchmark.class)...)
	if at != absent {
		return c.first.Columns[at]
	}
	return "label"
}

func (c *copier) imageCell(row table.Row, images []string) string {
	if own, _ := ownImages(row, c.first.image); own != nil || images[0] == "" {
		if c.first.image >= len(c.first.Columns) {
			return row.Cells[c.first.image]
		}
		return ""
	}
	var paths []string
	for _, image := range images {
		paths = append(paths, table.PathFrom(c.dir, image))
	}
	if c.first.imageList {
		return strings.Join(paths, ",")
	}
	return strings.Join(paths, "|")
}

func (c *copier) put(row table.Row, chosen Chosen) error {
	m := c.current
	if m.joined != "" && table.Trim(row.Cells[m.text]) != chosen.Text {
		return fmt.Errorf("%s has changed since the run: it gives %s line %d another caption; put it back, or run analyze again", m.joined, m.Path, row.Line)
	}
	if m.KeyColumn != "" {
		key := row.Cells[slices.Index(m.Columns, m.KeyColumn)]
		if c.keys[key] {
			return fmt.Errorf("%s line %d: an earlier row has %s in the column %s too, and one file cannot hold both; analyze and filter the files apart", m.Path, row.Line, safe.Short(key), m.KeyColumn)
		}
		c.keys[key] = true
	}
	values := make([]string, len(c.cells))
	for k, cell := range c.cells {
		values[k] = cell(row, chosen.Images)
	}
	return c.out.Put(row, values...)
}

// HasColumn tells whether a manifest, read with the given options, has a column that answers to a name.
func HasColumn(file string, o Options, column string) (bool, error) {
	t, err := table.Open(file, hints(o))
	if err != nil {
		return false, err
	}
	defer t.Close()
	at, err := t.Find(column)
	return at != absent || t.Reach(column) != absent, err
}

// AddNumbers gives a manifest that Copy has written a further column, with one number for each of its rows.
func AddNumbers(file string, o Options, column string, numbers []float64) error {
	o.Encoding = "" // it is UTF-8, whatever the original was
	t, err := table.Open(file, hints(o))
	if err != nil {
		return err
	}
	defer t.Close()
	return disk.Write(file, func(w io.Writer) error { return t.CopyWithNumbers(w, column, numbers) })
}
