package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

// A Writer writes rows that were read from a table again, in that table's format. Text is always UTF-8, and title
// rows are left out. The rows are the user's own, so no cell is escaped.
type Writer struct {
	// Put writes a row. If value is not empty, it replaces the cell of the writer's column.
	Put   func(row Row, value string) error
	Close func() error
}

// Rewrite starts a copy of the table. column is the one that Put may change, or adds if the table lacks it.
func (t *Table) Rewrite(w io.Writer, column string) (*Writer, error) {
	c := change{columns: t.Columns, at: slices.Index(t.Columns, column)}
	if column != "" && c.at < 0 {
		c.at = len(t.Columns)
		c.columns = append(slices.Clone(t.Columns), column)
	}
	return t.rewrite(w, c)
}

// change describes a copy: its columns, and the one among them whose cells may be replaced.
type change struct {
	columns []string
	at      int
}

func (c change) cells(row Row, value string) []string {
	cells := resized(slices.Clone(row.Cells), len(c.columns))
	if value != "" {
		cells[c.at] = value
	}
	return cells
}

func (d *delimited) rewrite(w io.Writer, c change) (*Writer, error) {
	out := csv.NewWriter(w)
	out.Comma = rune(d.separator[0])
	put := out.Write
	if d.unquoted { // encoding/csv would quote a caption of MediaEval's tweets.txt, whose readers take the marks for text
		put = func(cells []string) error {
			_, err := io.WriteString(w, strings.Join(cells, d.separator)+"\n")
			return err
		}
	}
	return &Writer{
		Put: func(row Row, value string) error { return put(c.cells(row, value)) },
		Close: func() error {
			out.Flush()
			return out.Error()
		},
	}, put(c.columns)
}

// rewriteJSON writes each object as it was, between the given marks.
func rewriteJSON(open, between, end string) func(io.Writer, change) (*Writer, error) {
	return func(w io.Writer, c change) (*Writer, error) {
		_, err := io.WriteString(w, open)
		mark := ""
		return &Writer{
			Put: func(row Row, value string) error {
				object := row.object
				if value != "" {
					object = withField(object, c.columns[c.at], value)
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
func withField(object []byte, key, value string) []byte {
	quoted, _ := json.Marshal(value)
	in := json.NewDecoder(bytes.NewReader(object))
	_, _ = in.Token() // the opening brace
	for in.More() {
		name, _ := in.Token()
		var old json.RawMessage
		_ = in.Decode(&old)
		if name, _ := name.(string); Trim(name) == key {
			end := int(in.InputOffset())
			return slices.Concat(object[:end-len(old)], quoted, object[end:])
		}
	}
	quotedKey, _ := json.Marshal(key)
	return fmt.Appendf(nil, "%s, %s: %s}", object[:len(object)-1], quotedKey, quoted)
}

func rewriteWorkbook(w io.Writer, c change) (*Writer, error) {
	book := excelize.NewFile()
	out, err := book.NewStreamWriter(book.GetSheetName(0))
	if err != nil {
		_ = book.Close()
		return nil, err
	}
	line := 0
	put := func(cells []string) error {
		values := make([]any, len(cells))
		for i, cell := range cells {
			values[i] = cell
		}
		line++
		return out.SetRow(fmt.Sprint("A", line), values)
	}
	return &Writer{
		Put: func(row Row, value string) error { return put(c.cells(row, value)) },
		Close: func() error {
			defer book.Close()
			if err := out.Flush(); err != nil {
				return err
			}
			return book.Write(w)
		},
	}, put(c.columns)
}

func rewriteParquet(file *parquet.File, columns []string, leaves []leaf) func(io.Writer, change) (*Writer, error) {
	return func(w io.Writer, c change) (*Writer, error) {
		if len(c.columns) > len(columns) {
			return nil, fmt.Errorf("a Parquet file cannot be given the column %s; write the file beside the original", c.columns[c.at])
		}
		options := []parquet.WriterOption{file.Schema(), parquet.MaxRowsPerRowGroup(100)}
		for _, entry := range file.Metadata().KeyValueMetadata {
			options = append(options, parquet.KeyValueMetadata(entry.Key, entry.Value))
		}
		out := parquet.NewWriter(w, options...)
		return &Writer{Close: out.Close, Put: func(row Row, value string) error {
			for i, v := range row.values {
				l := leaves[v.Column()]
				if value == "" || l.column != c.at || l.embedded || v.IsNull() {
					continue
				}
				text := parquet.ByteArrayValue([]byte(value))
				row.values[i] = text.Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column())
			}
			_, err := out.WriteRows([]parquet.Row{row.values})
			return err
		}}, nil
	}
}
