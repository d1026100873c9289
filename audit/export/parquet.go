package export

import (
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	columns "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// batchRows is how many rows are held at a time. With its tokens, a row may have a megabyte.
const batchRows = 64

// writeParquet makes a column of each array. One with further axes becomes nested lists.
func writeParquet(w io.Writer, s *sheet) error {
	var fields []arrow.Field
	for _, a := range s.arrays {
		kind := a.kind.arrow
		for range a.shape {
			kind = arrow.ListOfNonNullable(kind)
		}
		fields = append(fields, arrow.Field{Name: a.name, Type: kind})
	}
	schema := arrow.NewSchema(fields, nil)
	out, err := table.NewParquetWriter(w, schema)
	if err != nil {
		return err
	}
	batch := columns.NewRecordBuilder(memory.DefaultAllocator, schema)
	var cell []byte
	for i := range s.rows {
		for column, a := range s.arrays {
			if cell, err = s.read(a, cell, i); err != nil {
				return err
			}
			appendCell(batch.Field(column), a.shape, cell)
		}
		if (i+1)%batchRows == 0 || i+1 == s.rows {
			if err := out.Write(batch.NewRecordBatch()); err != nil {
				return err
			}
		}
	}
	return out.Close()
}

// appendCell adds one row's bytes of an array that has the given further axes.
func appendCell(column columns.Builder, shape []int, cell []byte) {
	switch column := column.(type) {
	case *columns.ListBuilder:
		column.Append(true)
		for k := range shape[0] {
			size := len(cell) / shape[0]
			appendCell(column.ValueBuilder(), shape[1:], cell[k*size:][:size])
		}
	case *columns.StringBuilder:
		column.Append(string(cell))
	case *columns.BooleanBuilder:
		column.Append(cell[0] != 0)
	case *columns.Int64Builder:
		column.Append(arrow.GetData[int64](cell)[0])
	case *columns.Float32Builder:
		column.Append(arrow.GetData[float32](cell)[0])
	case *columns.Float64Builder:
		column.Append(arrow.GetData[float64](cell)[0])
	}
}

func namesInParquet(file *os.File, _ int64) ([]string, error) {
	t, err := table.Open(file.Name(), table.Hints{})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return t.Columns, nil
}
