package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

// A Writer writes rows that were read from a table again, in that table's format. Text is always UTF-8, and title
// rows are left out. The rows are the user's own, so no cell is escaped.
type Writer struct {
	// Put writes a row. Each value that is not empty replaces the cell of one of the writer's columns, in their order.
	Put   func(row Row, values ...string) error
	Close func() error
}

// Rewrite starts a copy of the table. columns are those that Put may change, or adds if the table lacks them.
func (t *Table) Rewrite(w io.Writer, columns ...string) (*Writer, error) {
	return t.rewrite(w, t.changeOf(columns))
}

// change describes a copy: its columns, and those among them whose cells may be replaced.
type change struct {
	columns    []string
	own        int // how many of the columns the table has
	at         []int
	headerless bool
	numbers    bool // the values that are put are numbers, and not text
}

func (t *Table) changeOf(changed []string) change {
	c := change{columns: slices.Clone(t.Columns), own: len(t.Columns), headerless: t.Headerless}
	for _, column := range changed {
		if !slices.Contains(c.columns, column) {
			c.columns = append(c.columns, column)
		}
		c.at = append(c.at, slices.Index(c.columns, column))
	}
	return c
}

// each yields the values that replace a cell, by column.
func (c change) each(values []string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for k, value := range values {
			if value != "" && !yield(c.at[k], value) {
				return
			}
		}
	}
}

func (c change) cells(row Row, values []string) []string {
	cells := resized(slices.Clone(row.Cells[:c.own]), len(c.columns))
	for column, value := range c.each(values) {
		cells[column] = value
	}
	return cells
}

func (c change) header(put func([]string) error) error {
	if c.headerless {
		return nil
	}
	return put(c.columns)
}

// object is a JSON object with its cells replaced.
func (c change) object(object []byte, values []string) []byte {
	for column, value := range c.each(values) {
		encoded := []byte(value)
		if !c.numbers {
			encoded, _ = json.Marshal(value)
		}
		object = withField(object, c.columns[column], encoded)
	}
	return object
}

const filterApart = "analyze and filter the files apart"

// CheckJoin refuses a table whose rows cannot go into a Writer of this one's unchanged.
func (t *Table) CheckJoin(other *Table) (err error) {
	switch {
	case t.Family != other.Family:
		err = fmt.Errorf("the first is %s, and the second %s", t.Family, other.Family)
	case !slices.Equal(t.Columns, other.Columns):
		at := 0
		for at < min(len(t.Columns), len(other.Columns)) && t.Columns[at] == other.Columns[at] {
			at++
		}
		err = fmt.Errorf("their columns differ, from [%s] in the first and [%s] in the second on", safe.List(t.Columns[at:]), safe.List(other.Columns[at:]))
	case t.schema != nil:
		err = t.checkTypes(other)
	}
	if err != nil {
		return fmt.Errorf("one file cannot hold rows of both %s and %s: %w; make them alike, or %s", t.Path, other.Path, err, filterApart)
	}
	return nil
}

func (d *delimited) rewrite(w io.Writer, c change) (*Writer, error) {
	out := csv.NewWriter(w)
	out.Comma = rune(d.separator[0])
	put := out.Write
	if d.unquoted { // encoding/csv would quote a caption of MediaEval's tweets.txt, whose readers take the marks for text
		put = func(cells []string) error {
			if at := slices.IndexFunc(cells, func(cell string) bool { return strings.ContainsAny(cell, "\t\r\n") }); at >= 0 {
				return fmt.Errorf("the column %s has a tab or a line break, which a file without quoting cannot hold; %s", safe.Short(c.columns[at]), filterApart)
			}
			_, err := io.WriteString(w, strings.Join(cells, d.separator)+"\n")
			return err
		}
	}
	return &Writer{
		Put: func(row Row, values ...string) error { return put(c.cells(row, values)) },
		Close: func() error {
			out.Flush()
			return out.Error()
		},
	}, c.header(put)
}

// rewriteJSON writes each object as it was, between the given marks.
func rewriteJSON(open, between, end string, keyed bool) func(io.Writer, change) (*Writer, error) {
	return func(w io.Writer, c change) (*Writer, error) {
		_, err := io.WriteString(w, open)
		mark := ""
		return &Writer{
			Put: func(row Row, values ...string) error {
				object := c.object(row.object, values)
				if keyed {
					key, _ := json.Marshal(row.key)
					object = fmt.Appendf(nil, "%s: %s", key, object)
				}
				_, err := fmt.Fprintf(w, "%s%s", mark, object)
				mark = between
				return err
			},
			Close: func() error {
				_, err := io.WriteString(w, end)
				return err
			},
		}, err
	}
}

// withField sets one field of a valid object, and leaves the text of the others alone. Decoding and encoding the
// whole object would change the order of its keys and the spelling of its numbers.
func withField(object []byte, key string, value json.RawMessage) []byte {
	in := json.NewDecoder(bytes.NewReader(object))
	_, _ = in.Token() // the opening brace
	for in.More() {
		name, _ := in.Token()
		var old json.RawMessage
		_ = in.Decode(&old)
		if name, _ := name.(string); Trim(name) == key {
			end := int(in.InputOffset())
			return slices.Concat(object[:end-len(old)], value, object[end:])
		}
	}
	quotedKey, _ := json.Marshal(key)
	comma := ", "
	if len(keys(object)) == 0 {
		comma = ""
	}
	return fmt.Appendf(nil, "%s%s%s: %s}", object[:len(object)-1], comma, quotedKey, value)
}

// CopyWithNumbers copies the whole table with a further column, which holds one number for each row.
// In a format that has types, these are numbers and not text.
func (t *Table) CopyWithNumbers(w io.Writer, column string, numbers []float64) error {
	c := t.changeOf([]string{column})
	c.numbers = true
	out, err := t.rewrite(w, c)
	if err != nil {
		return err
	}
	rows := 0
	err = t.Each(func(row Row) error {
		rows++
		if rows > len(numbers) {
			return nil
		}
		return out.Put(row, Number(numbers[rows-1]))
	})
	if err == nil && rows != len(numbers) {
		err = fmt.Errorf("%d rows were written and %d read back, so they cannot be given the column %s; save the manifest as CSV", len(numbers), rows, column)
	}
	if err != nil {
		return err
	}
	return out.Close()
}
