package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/arrio"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Arrow has two forms. Hugging Face's datasets library saves streams, and Feather files have an index at their end.
const (
	arrowStreamMark = "\xFF\xFF\xFF\xFF"
	arrowFileMark   = "ARROW1"
	maxBatch        = 2 << 30 // bytes in one batch of rows, which is held in memory
)

// startArrow makes a column of each top-level field, as startParquet does.
func (t *Table) startArrow(in input, _ Hints) error {
	in, err := t.seekable(in)
	if err != nil {
		return err
	}
	file := &arrowFile{ReaderAt: in.file}
	batches, schema, err := file.open(in.size)
	if err != nil {
		return damaged("Arrow", err)
	}
	var columns []string
	for _, field := range schema.Fields() {
		columns = append(columns, field.Name)
	}
	if err := t.setColumns(columns); err != nil {
		return err
	}
	features, _ := schema.Metadata().GetValue("huggingface")
	_, indexed := batches.(*ipc.FileReader)
	t.Format = "Arrow"
	t.Family = "Arrow"
	t.Names = classLabels(features, columns)
	t.rewrite = rewriteArrow(schema, indexed)

	var batch arrow.RecordBatch
	at, line := 0, 0
	t.next = func() (Row, error) {
		for batch == nil || int64(at) >= batch.NumRows() {
			if batch, err = batches.Read(); errors.Is(err, io.EOF) {
				return Row{}, io.EOF
			}
			if err != nil {
				return Row{}, damaged("Arrow", err)
			}
			at = 0
		}
		line++
		row := Row{Line: line, Cells: make([]string, len(columns)), batch: batch, index: at}
		for column, values := range batch.Columns() {
			row.Cells[column] = arrowText(values, at, func(content []byte) {
				image := Embedded{Content: content}
				if offset, found := file.offsetOf(content); found && in.compression == "" {
					image.Path = t.spanOf(offset, len(content))
				}
				row.embed(column, image)
			})
		}
		at++
		return row, nil
	}
	return nil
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
	case *array.Dictionary:
		return arrowText(v.Dictionary(), v.GetValueIndex(i), embed)
	case *array.Float64: // ValueStr would give a long id an exponent
		return strconv.FormatFloat(v.Value(i), 'f', -1, 64)
	case interface{ Value(int) []byte }:
		if utf8.Valid(v.Value(i)) {
			return string(v.Value(i))
		}
		embed(v.Value(i))
		return ""
	}
	return strings.Clone(values.ValueStr(i))
}

// arrowFile remembers the last piece that was read of it. The library reads a batch in one piece and gives values as
// slices of that, so a value's place in the file follows from its place in memory.
type arrowFile struct {
	io.ReaderAt
	piece  []byte
	offset int64
}

func (f *arrowFile) ReadAt(p []byte, offset int64) (int, error) {
	f.piece = p
	f.offset = offset
	return f.ReaderAt.ReadAt(p, offset)
}

// offsetOf reports false for a value that the library had to decompress.
func (f *arrowFile) offsetOf(value []byte) (int64, bool) {
	within := int64(reflect.ValueOf(value).Pointer()) - int64(reflect.ValueOf(f.piece).Pointer())
	return f.offset + within, within >= 0 && within+int64(len(value)) <= int64(len(f.piece))
}

func (f *arrowFile) open(size int64) (arrio.Reader, *arrow.Schema, error) {
	whole := io.NewSectionReader(f, 0, size)
	options := []ipc.Option{ipc.WithBodySizeLimit(maxBatch), ipc.WithAllocator(boundedMemory{memory.DefaultAllocator})}
	mark := make([]byte, len(arrowFileMark))
	if _, err := whole.ReadAt(mark, 0); err != nil {
		return nil, nil, err
	}
	if string(mark) == arrowFileMark {
		reader, err := ipc.NewFileReader(whole, options...)
		if err != nil {
			return nil, nil, err
		}
		return reader, reader.Schema(), nil
	}
	// The library takes a stream that was cut between two batches for a whole one.
	end := make([]byte, 8)
	if _, err := whole.ReadAt(end, size-8); err != nil || !bytes.Equal(end, []byte(arrowStreamMark+"\x00\x00\x00\x00")) {
		return nil, nil, fmt.Errorf("it lacks its end mark: %w", io.ErrUnexpectedEOF)
	}
	reader, err := ipc.NewReader(whole, options...)
	if err != nil {
		return nil, nil, err
	}
	return reader, reader.Schema(), nil
}

// boundedMemory applies the limit after decompression too. An allocator can refuse only by a panic, which the library
// or guard turns into an error.
type boundedMemory struct{ memory.Allocator }

func (m boundedMemory) Allocate(size int) []byte {
	if size > maxBatch {
		panic(fmt.Errorf("a batch of rows is larger than the limit of %d GiB", maxBatch>>30))
	}
	return m.Allocator.Allocate(size)
}
