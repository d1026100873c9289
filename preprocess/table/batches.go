package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	_ "time/tzdata" // a column of times may name a zone, and a container may know none
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// maxBatch limits the bytes in one batch of rows, which is held in memory.
const maxBatch = 2 << 30

// startBatches makes a column of each top-level field of an Arrow or Parquet file. read gives the next batch, or
// io.EOF. locate, unless nil, gives the path at which an embedded image can be read again.
func (t *Table) startBatches(format string, schema *arrow.Schema, locate func(content []byte) string, read func() (arrow.RecordBatch, error)) error {
	var columns []string
	for _, field := range schema.Fields() {
		columns = append(columns, field.Name)
	}
	features, _ := schema.Metadata().GetValue("huggingface")
	t.Format, t.Family = format, format
	t.Names = classLabels(features, columns)
	t.schema = schema

	var batch arrow.RecordBatch
	at, line := 0, 0
	t.next = func() (_ Row, err error) {
		for batch == nil || int64(at) >= batch.NumRows() {
			batch, err = read()
			if errors.Is(err, io.EOF) {
				return Row{}, io.EOF
			}
			if err != nil {
				return Row{}, damaged(format, err)
			}
			batch.Retain() // a Writer may hold its rows after the next has been read
			at = 0
		}
		line++
		row := Row{Line: line, Cells: make([]string, len(columns)), inBatch: batchRow{t, batch, at}}
		for column, values := range batch.Columns() {
			row.Cells[column] = arrowText(values, at, func(content []byte) {
				image := Embedded{Content: content}
				if locate != nil {
					image.Path = locate(content)
				}
				row.embed(column, image)
			})
		}
		at++
		return row, nil
	}
	return t.setColumns(columns)
}

// batchRow is a row as an Arrow or Parquet file has it.
type batchRow struct {
	table *Table
	batch arrow.RecordBatch
	index int
}

// arrowText gives one value as a cell, and hands any images in it to embed.
func arrowText(values arrow.Array, i int, embed func([]byte)) string {
	if values.IsNull(i) {
		return ""
	}
	switch v := values.(type) {
	case *array.Struct: // an image of Hugging Face's has bytes and a path
		fields, _ := v.DataType().(*arrow.StructType)
		if at, ok := fields.FieldIdx("bytes"); ok {
			if content, ok := v.Field(at).(interface{ Value(int) []byte }); ok && v.Field(at).IsValid(i) {
				embed(content.Value(i))
			}
		}
		if at, ok := fields.FieldIdx("path"); ok {
			return arrowText(v.Field(at), i, embed)
		}
		return ""
	case array.ListLike:
		var items []string
		start, end := v.ValueOffsets(i)
		for k := start; k < end; k++ {
			items = append(items, arrowText(v.ListValues(), int(k), embed))
		}
		return strings.Join(items, ", ")
	case *extensions.JSONArray:
		return arrowText(v.Storage(), i, embed)
	case *array.Dictionary:
		return arrowText(v.Dictionary(), v.GetValueIndex(i), embed)
	case *array.Float64: // ValueStr would give a long id an exponent
		return strconv.FormatFloat(v.Value(i), 'f', -1, 64)
	case *array.Float32:
		return strconv.FormatFloat(float64(v.Value(i)), 'f', -1, 32)
	case interface{ Value(int) []byte }:
		if utf8.Valid(v.Value(i)) {
			return string(v.Value(i))
		}
		embed(v.Value(i))
		return ""
	}
	return strings.Clone(values.ValueStr(i))
}

// classLabels reads the names that Hugging Face's datasets library stores for its ClassLabel columns.
func classLabels(features string, columns []string) map[int][]string {
	var metadata struct {
		Info struct{ Features map[string]json.RawMessage }
	}
	_ = json.Unmarshal([]byte(features), &metadata) // without names, classes keep their numbers
	names := map[int][]string{}
	for i, column := range columns {
		var feature struct{ Names []string }
		if json.Unmarshal(metadata.Info.Features[column], &feature) == nil {
			names[i] = feature.Names
		}
	}
	return names
}

var bounded = boundedMemory{memory.DefaultAllocator}

// boundedMemory applies maxBatch after decompression too. An allocator can refuse only by a panic, which the library
// or guard turns into an error.
type boundedMemory struct{ memory.Allocator }

func (m boundedMemory) Allocate(size int) []byte {
	checkBatch(size)
	return m.Allocator.Allocate(size)
}

func (m boundedMemory) Reallocate(size int, b []byte) []byte {
	checkBatch(size)
	return m.Allocator.Reallocate(size, b)
}

func checkBatch(size int) {
	if size > maxBatch {
		panic(fmt.Errorf("a batch of rows is larger than the limit of %d GiB", maxBatch>>30))
	}
}
