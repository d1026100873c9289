package export

import (
	"io"
	"os"
	"reflect"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/modality-bias-eval/modbias/internal/table"
)

// groupBytes is about the size of a row group, which the writer holds in memory.
const groupBytes = 32 << 20

// writeParquet makes a column of each array. One with further axes becomes nested lists.
func writeParquet(w io.Writer, s *sheet) error {
	// A schema keeps its columns' order only when it is made from a struct.
	types := map[kind]any{text: "", boolean: false, integer: int64(0), single: float32(0), double: float64(0)}
	fields, rowBytes := make([]reflect.StructField, len(s.arrays)), 0
	for i, a := range s.arrays {
		typ, tag := reflect.TypeOf(types[a.kind]), `parquet:"`+a.name+`"`
		for range a.shape {
			typ, tag = reflect.SliceOf(typ), `parquet:"`+a.name+`,list"`
		}
		if len(a.shape) == 2 {
			tag += ` parquet-element:",list"`
		}
		fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: typ, Tag: reflect.StructTag(tag)}
		rowBytes += a.kind.size * elements(a.shape)
	}
	schema := parquet.NewSchema("modbias", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface()))
	out := parquet.NewWriter(w, schema, parquet.MaxRowsPerRowGroup(int64(1+groupBytes/rowBytes)), parquet.Compression(&parquet.Snappy))

	var row parquet.Row
	cells := make([][]byte, len(s.arrays))
	for i := range s.rows {
		row = row[:0]
		for column, a := range s.arrays {
			var err error
			if cells[column], err = s.read(a, cells[column], i); err != nil {
				return err
			}
			row = appendValues(row, a, cells[column], column)
		}
		if _, err := out.WriteRows([]parquet.Row{row}); err != nil {
			return err
		}
	}
	return out.Close()
}

func appendValues(row parquet.Row, a array, cell []byte, column int) parquet.Row {
	if a.kind == text {
		return append(row, parquet.ByteArrayValue(cell).Level(0, 0, column))
	}
	physical := map[kind]parquet.Kind{boolean: parquet.Boolean, integer: parquet.Int64, single: parquet.Float, double: parquet.Double}[a.kind]
	depth, at := len(a.shape), 0
	for element := range slices.Chunk(cell, a.kind.size) {
		// The repetition level is the depth of the innermost list that the value continues.
		repeated := depth
		if at == 0 {
			repeated = 0
		} else if at%a.shape[depth-1] == 0 {
			repeated = depth - 1
		}
		row = append(row, physical.Value(element).Level(repeated, depth, column))
		at++
	}
	return row
}

func namesInParquet(file *os.File, _ int64) ([]string, error) {
	t, err := table.Open(file.Name(), table.Hints{})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t.Columns, nil
}
