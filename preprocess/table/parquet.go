package table

import (
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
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
	reader, err := pqarrow.NewFileReader(stored, pqarrow.ArrowReadProperties{BatchSize: parquetBatch}, bounded)
	if err != nil {
		return damaged("Parquet", err)
	}
	batches, err := reader.GetRecordReader(context.Background(), nil, nil)
	if err != nil {
		return damaged("Parquet", err)
	}
	// Arrow's own copy of the schema is left out, since a copy of the table may have other columns.
	metadata := map[string]string{}
	for _, entry := range stored.MetaData().KeyValueMetadata() {
		metadata[entry.Key] = entry.GetValue()
	}
	delete(metadata, "ARROW:schema")
	schema := arrow.NewSchema(batches.Schema().Fields(), new(arrow.MetadataFrom(metadata)))

	t.rewrite = t.rewriteBatches(NewParquetWriter, false)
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
		return batch, nil
	})
}

// NewParquetWriter writes Arrow batches as a Parquet file.
func NewParquetWriter(w io.Writer, schema *arrow.Schema) (BatchWriter, error) {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	unclosable := struct{ io.Writer }{w}
	out, err := pqarrow.NewFileWriter(schema, unclosable, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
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
