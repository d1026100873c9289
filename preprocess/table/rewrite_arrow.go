package table

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

// BatchWriter writes an Arrow or Parquet file.
type BatchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// rewriteBatches keeps the fields' types and the classes' names. oneDictionary says that the format allows a
// categorical column only one list of categories, as Feather does, so that such a table must be written at once.
func (t *Table) rewriteBatches(create func(io.Writer, *arrow.Schema) (BatchWriter, error), oneDictionary bool) func(io.Writer, change) (*Writer, error) {
	return func(w io.Writer, c change) (*Writer, error) {
		var added arrow.DataType = arrow.BinaryTypes.String
		if c.numbers {
			added = arrow.PrimitiveTypes.Float64
		}
		fields := t.schema.Fields()
		for _, name := range c.columns[len(fields):] {
			fields = append(fields, arrow.Field{Name: name, Type: added, Nullable: true})
		}
		b := &batchCopy{change: c, names: t.Names, schema: arrow.NewSchema(fields, new(t.schema.Metadata()))}
		b.atOnce = oneDictionary && strings.Contains(b.schema.String(), "dictionary<")
		var err error
		b.out, err = create(w, b.schema)
		return &Writer{Put: b.put, Close: b.close}, err
	}
}

// batchCopy writes a batch for each one that rows come from, so that it holds no more than the reader does.
type batchCopy struct {
	change
	schema *arrow.Schema
	names  map[int][]string
	out    BatchWriter
	atOnce bool

	rows   []batchRow
	values [][]string // as put was given them, by row
}

func (b *batchCopy) put(row Row, values ...string) error {
	if len(b.rows) > 0 && b.rows[0].batch != row.inBatch.batch && !b.atOnce {
		if err := b.flush(); err != nil {
			return err
		}
	}
	b.rows = append(b.rows, row.inBatch)
	b.values = append(b.values, values)
	return nil
}

func (b *batchCopy) close() error {
	if err := b.flush(); err != nil {
		return err
	}
	return b.out.Close()
}

func (b *batchCopy) flush() error {
	if len(b.rows) == 0 {
		return nil
	}
	return guard(func() error {
		var columns []arrow.Array
		for i, field := range b.schema.Fields() {
			column, err := b.column(i)
			if err != nil {
				return fmt.Errorf("the column %s cannot be written: %w", safe.Short(field.Name), err)
			}
			columns = append(columns, column)
		}
		batch := array.NewRecordBatch(b.schema, columns, int64(len(b.rows)))
		b.rows, b.values = nil, nil
		return b.out.Write(batch)
	})
}

func (b *batchCopy) column(i int) (_ arrow.Array, err error) {
	field, changed := b.schema.Field(i), slices.Index(b.at, i)
	parts := make([]arrow.Array, len(b.rows))
	for k, row := range b.rows {
		switch {
		case changed >= 0 && b.values[k][changed] != "":
			parts[k], err = arrowValue(field.Type, b.values[k][changed])
		case i >= int(row.batch.NumCols()):
			parts[k] = array.MakeArrayOfNull(bounded, field.Type, 1)
		default:
			parts[k], err = b.carry(row, i)
		}
		if err != nil {
			return nil, err
		}
		if !field.Nullable && parts[k].NullN() > 0 {
			return nil, fmt.Errorf("%s has empty cells in it, which the first file allows none of; %s", row.table.Path, filterApart)
		}
	}
	return concatenate(parts)
}

// carry gives a row's own value. A row of another file may number its classes, or store its text, in another way.
func (b *batchCopy) carry(row batchRow, column int) (arrow.Array, error) {
	kind, values := b.schema.Field(column).Type, row.batch.Column(column)
	own, wanted := row.table.Names[column], b.names[column]
	if arrow.TypeEqual(kind, values.DataType()) && slices.Equal(own, wanted) {
		return array.NewSlice(values, int64(row.index), int64(row.index)+1), nil
	}
	if values.IsNull(row.index) {
		return array.MakeArrayOfNull(bounded, kind, 1), nil
	}
	text := arrowText(values, row.index, func([]byte) {})
	if number, err := strconv.Atoi(text); err == nil && number >= 0 && number < len(own) {
		text = strconv.Itoa(slices.Index(wanted, own[number]))
	}
	return arrowValue(kind, text)
}

// checkTypes refuses a table whose values carry could not bring into this one's schema unchanged.
func (t *Table) checkTypes(other *Table) error {
	for i, field := range t.schema.Fields() {
		own, others := field.Type, other.schema.Field(i).Type
		if arrow.TypeEqual(own, others) && t.declared != nil && t.declared.NumFields() > 0 && other.declared.NumFields() > 0 {
			own, others = t.declared.Field(i).Type, other.declared.Field(i).Type // seconds are stored as milliseconds are
		}
		lacking := func(name string) bool { return !slices.Contains(t.Names[i], name) }
		switch {
		case !arrow.TypeEqual(own, others) && (!isText(own) || !isText(others)):
			return fmt.Errorf("the column %s holds %s in the first, and %s in the second", safe.Short(field.Name), own, others)
		case len(t.Names[i]) != len(other.Names[i]) || slices.ContainsFunc(other.Names[i], lacking):
			return fmt.Errorf("the column %s has the classes [%s] in the first, and [%s] in the second", safe.Short(field.Name), safe.List(t.Names[i]), safe.List(other.Names[i]))
		}
	}
	return nil
}

func isText(kind arrow.DataType) bool {
	if categories, ok := kind.(*arrow.DictionaryType); ok {
		kind = categories.ValueType
	}
	text, ok := kind.(arrow.BinaryDataType)
	return ok && text.IsUtf8()
}
