package table

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// CopyWithNumbers copies the whole table with a further column, which holds one number for each row.
// In JSON and Parquet these are numbers and not text.
func (t *Table) CopyWithNumbers(w io.Writer, column string, numbers []float64) error {
	out, err := t.rewriteWithNumbers(w, column)
	if err != nil {
		return err
	}
	rows := 0
	err = t.Each(func(row Row) error {
		rows++
		if rows > len(numbers) {
			return nil
		}
		return out.Put(t.withNumber(row, column, numbers[rows-1]), "")
	})
	if err == nil && rows != len(numbers) {
		err = fmt.Errorf("%d rows were written and %d read back, so they cannot be given the column %s; save the manifest as CSV", len(numbers), rows, column)
	}
	if err != nil {
		return err
	}
	return out.Close()
}

func (t *Table) rewriteWithNumbers(w io.Writer, column string) (*Writer, error) {
	if t.Family != "Parquet" {
		return t.Rewrite(w, column)
	}
	info, err := t.file.Stat()
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(t.file, info.Size())
	if err != nil {
		return nil, err
	}
	added := parquet.Group{column: parquet.Leaf(parquet.DoubleType)}
	schema := parquet.NewSchema(file.Schema().Name(), widened{added, slices.Concat(file.Schema().Fields(), added.Fields())})
	options := []parquet.WriterOption{schema, parquet.MaxRowsPerRowGroup(100)}
	// Arrow's copy of the schema would lack the column. Hugging Face's holds the classes' names, and may lack it.
	if features, found := file.Lookup("huggingface"); found {
		options = append(options, parquet.KeyValueMetadata("huggingface", features))
	}
	out := parquet.NewWriter(w, options...)
	return &Writer{Close: out.Close, Put: func(row Row, _ string) error {
		_, err := out.WriteRows([]parquet.Row{row.values})
		return err
	}}, nil
}

// widened is a group that keeps its fields in their order. A parquet.Group sorts them by name.
type widened struct {
	parquet.Group
	fields []parquet.Field
}

func (w widened) Fields() []parquet.Field { return w.fields }

func (t *Table) withNumber(row Row, column string, number float64) Row {
	switch {
	case row.values != nil:
		next := row.values[len(row.values)-1].Column() + 1
		row.values = append(row.values.Clone(), parquet.DoubleValue(number).Level(0, 0, next))
	case row.object != nil:
		key, _ := json.Marshal(column)
		row.object = fmt.Appendf(nil, "%s, %s: %s}", row.object[:len(row.object)-1], key, Number(number))
	default:
		row.Cells = append(row.Cells[:len(t.Columns):len(t.Columns)], Number(number))
	}
	return row
}
