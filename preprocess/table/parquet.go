package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

const (
	parquetBatch = 256      // rows that are read at a time; each may hold an image
	groupBytes   = 32 << 20 // about the size of a row group, which the writer holds in memory
)

// startParquet reads the file as Arrow batches, so that both formats give their types the same meaning.
func (t *Table) startParquet(in input, _ Hints) error {
	in, err := t.seekable(in)
	if err != nil {
		return err
	}
	properties := parquet.NewReaderProperties(bounded)
	properties.BufferedStreamEnabled = true // or else a whole row group is held in memory
	stored, err := file.NewParquetReader(io.NewSectionReader(in.file, 0, in.size), file.WithReadProps(properties))
	if err != nil {
		return damaged("Parquet", err)
	}
	metadata := t.takeMetadata(stored)
	reading := pqarrow.ArrowReadProperties{BatchSize: parquetBatch}
	for _, field := range t.declared.Fields() {
		if field.Type.ID() == arrow.DICTIONARY && isText(field.Type) { // so that a copy keeps the categories' order
			reading.SetReadDict(stored.MetaData().Schema.ColumnIndexByName(field.Name), true)
		}
	}
	reader, err := pqarrow.NewFileReader(stored, reading, bounded)
	if err != nil {
		return damaged("Parquet", err)
	}
	batches, err := reader.GetRecordReader(context.Background(), nil, nil)
	if err != nil {
		return damaged("Parquet", err)
	}
	schema := arrow.NewSchema(withJSONFields(batches.Schema().Fields(), stored), new(arrow.MetadataFrom(metadata)))

	t.rewrite = t.rewriteBatches(t.newParquetCopy, false)
	left := stored.NumRows()
	return t.startBatches("Parquet", schema, nil, func() (arrow.RecordBatch, error) {
		if left <= 0 {
			return nil, io.EOF
		}
		batch, err := batches.Read()
		if batch == nil || err != nil {
			return nil, asCause(cmp.Or(err, io.EOF))
		}
		left -= batch.NumRows()
		columns := slices.Clone(batch.Columns())
		for i, field := range schema.Fields() {
			if data := columns[i].Data(); !arrow.TypeEqual(field.Type, data.DataType()) {
				columns[i] = array.MakeFromData(array.NewData(field.Type, data.Len(), data.Buffers(), nil, data.NullN(), data.Offset()))
			}
		}
		return array.NewRecordBatch(schema, columns, batch.NumRows()), nil
	})
}

// withJSONFields gives columns of JSON their type back. The library reads them as bytes, and a copy would hold those.
func withJSONFields(fields []arrow.Field, stored *file.Reader) []arrow.Field {
	for i, field := range fields {
		if field.Type.ID() == arrow.BINARY && stored.MetaData().Schema.Root().Field(i).LogicalType().String() == "JSON" {
			fields[i].Type, _ = extensions.NewJSONType(arrow.BinaryTypes.String) // it fails only for other types than text
		}
	}
	return fields
}

// arrowSchemaKey names the entry in which pyarrow and Polars declare types that Parquet lacks, such as durations.
const arrowSchemaKey = "ARROW:schema"

// takeMetadata keeps the declared types from the library, which cannot read all of them. The table is read by
// Parquet's own types, and a copy declares the others again.
func (t *Table) takeMetadata(stored *file.Reader) map[string]string {
	metadata := map[string]string{}
	for _, entry := range stored.MetaData().KeyValueMetadata() {
		metadata[entry.Key] = entry.GetValue()
	}
	stored.MetaData().FileMetaData.KeyValueMetadata = nil
	serialised, _ := base64.StdEncoding.DecodeString(metadata[arrowSchemaKey])
	delete(metadata, arrowSchemaKey)
	t.declared = arrow.NewSchema(nil, nil)
	if reader, err := ipc.NewReader(bytes.NewReader(serialised), arrowLimits...); err == nil && reader.Schema().NumFields() == stored.MetaData().Schema.Root().NumFields() {
		t.declared = reader.Schema()
	}
	return metadata
}

func (t *Table) newParquetCopy(w io.Writer, schema *arrow.Schema) (BatchWriter, error) {
	fields, metadata := schema.Fields(), schema.Metadata()
	copy(fields, t.declared.Fields())
	entries := metadata.ToMap()
	entries[arrowSchemaKey] = base64.StdEncoding.EncodeToString(flight.SerializeSchema(arrow.NewSchema(fields, &metadata), bounded))
	return NewParquetWriter(w, arrow.NewSchema(schema.Fields(), new(arrow.MetadataFrom(entries))))
}

// NewParquetWriter writes Arrow batches as a Parquet file.
func NewParquetWriter(w io.Writer, schema *arrow.Schema) (BatchWriter, error) {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	unclosable := struct{ io.Writer }{w}
	out, err := pqarrow.NewFileWriter(schema, unclosable, properties, pqarrow.DefaultWriterProps())
	return parquetWriter{out}, err
}

// parquetWriter gathers small batches into row groups.
type parquetWriter struct{ *pqarrow.FileWriter }

func (w parquetWriter) Write(batch arrow.RecordBatch) error {
	if w.RowGroupTotalBytesWritten()+w.RowGroupTotalCompressedBytes() > groupBytes {
		if err := w.NewBufferedRowGroupChecked(); err != nil {
			return err
		}
	}
	return w.WriteBuffered(batch)
}
