package table

import (
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

func rewriteParquet(file *parquet.File, columns []string, leaves []leaf) func(io.Writer, change) (*Writer, error) {
	return func(w io.Writer, c change) (*Writer, error) {
		kind := parquet.String()
		if c.numbers {
			kind = parquet.Leaf(parquet.DoubleType)
		}
		out := parquet.NewWriter(w, parquetOptions(file, c.columns[len(columns):], kind)...)
		return &Writer{Close: out.Close, Put: func(row Row, values ...string) error {
			for column, value := range c.each(values) {
				if column < len(columns) && !setParquet(row.values, leaves, column, value) {
					return cannotHold(c.columns[column], value)
				}
			}
			copied := slices.Clone(row.values)
			for k, cell := range c.cells(row, values)[len(columns):] {
				value := parquet.ByteArrayValue([]byte(cell))
				if number, err := strconv.ParseFloat(cell, 64); err == nil && c.numbers {
					value = parquet.DoubleValue(number)
				}
				copied = append(copied, value.Level(0, 0, len(leaves)+k))
			}
			_, err := out.WriteRows([]parquet.Row{copied})
			return err
		}}, nil
	}
}

// setParquet replaces the text in a column. It reports false if the column holds something else.
func setParquet(row parquet.Row, leaves []leaf, column int, text string) bool {
	for i, v := range row {
		switch l := leaves[v.Column()]; {
		case l.column != column, l.embedded, v.IsNull():
		case v.Kind() != parquet.ByteArray:
			return false
		default:
			row[i] = parquet.ByteArrayValue([]byte(text)).Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column())
		}
	}
	return true
}

// parquetOptions describes a file like the given one, with further columns at its end.
func parquetOptions(file *parquet.File, added []string, kind parquet.Node) []parquet.WriterOption {
	schema := file.Schema()
	if len(added) > 0 {
		group := widened{fields: schema.Fields()}
		for _, column := range added {
			group.fields = slices.Concat(group.fields, parquet.Group{column: kind}.Fields())
		}
		schema = parquet.NewSchema(schema.Name(), group)
	}
	options := []parquet.WriterOption{schema, parquet.MaxRowsPerRowGroup(100)}
	for _, entry := range file.Metadata().KeyValueMetadata {
		// Arrow's copy of the schema would lack the new columns. Hugging Face's holds the classes' names, and may lack them.
		if len(added) == 0 || entry.Key == "huggingface" {
			options = append(options, parquet.KeyValueMetadata(entry.Key, entry.Value))
		}
	}
	return options
}

// widened is a group that keeps its fields in their order. A parquet.Group sorts them by name.
type widened struct {
	parquet.Group
	fields []parquet.Field
}

func (w widened) Fields() []parquet.Field { return w.fields }
