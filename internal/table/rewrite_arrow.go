package table

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/arrio"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// rewriteArrow writes a stream or an indexed file, with the fields' types and the classes' names.
// Each row is a batch, so no more than one is ever held.
func rewriteArrow(schema *arrow.Schema, indexed bool) func(io.Writer, change) (*Writer, error) {
	return func(w io.Writer, c change) (_ *Writer, err error) {
		var kind arrow.DataType = arrow.BinaryTypes.String
		if c.numbers {
			kind = arrow.PrimitiveTypes.Float64
		}
		fields := schema.Fields()
		for _, name := range c.columns[len(fields):] {
			fields = append(fields, arrow.Field{Name: name, Type: kind, Nullable: true})
		}
		copied := arrow.NewSchema(fields, new(schema.Metadata()))
		var out interface {
			arrio.Writer
			io.Closer
		} = ipc.NewWriter(w, ipc.WithSchema(copied))
		if indexed {
			if out, err = ipc.NewFileWriter(w, ipc.WithSchema(copied)); err != nil {
				return nil, err
			}
		}
		return &Writer{Close: out.Close, Put: func(row Row, values ...string) (err error) {
			arrays := make([]arrow.Array, len(fields))
			copy(arrays, row.batch.NewSlice(int64(row.index), int64(row.index)+1).Columns())
			for column := range c.each(values) {
				arrays[column] = nil
			}
			for i, cell := range c.cells(row, values) {
				if arrays[i] != nil {
					continue
				}
				if arrays[i], err = arrowValue(fields[i].Type, cell); err != nil {
					return cannotHold(fields[i].Name, cell)
				}
			}
			return out.Write(array.NewRecordBatch(copied, arrays, 1))
		}}, nil
	}
}

// arrowValue makes an array of one value, for which arrowText gives the text again.
func arrowValue(kind arrow.DataType, text string) (arrow.Array, error) {
	encoded, _ := json.Marshal([]any{shapedAs(kind, text)})
	values, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(string(encoded)))
	return values, err
}

func shapedAs(kind arrow.DataType, text string) any {
	switch kind := kind.(type) {
	case *arrow.StructType:
		return map[string]string{"path": text}
	case arrow.ListLikeType:
		return []any{shapedAs(kind.Elem(), text)}
	}
	return text
}
