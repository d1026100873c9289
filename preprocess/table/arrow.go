package table

import (
	"errors"
	"io"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// Arrow has two forms. Hugging Face's datasets library saves streams, and Feather files have an index at their end.
const (
	arrowStreamMark = "\xFF\xFF\xFF\xFF"
	arrowStreamEnd  = arrowStreamMark + "\x00\x00\x00\x00"
	arrowFileMark   = "ARROW1"
)

var arrowLimits = []ipc.Option{ipc.WithBodySizeLimit(maxBatch), ipc.WithAllocator(bounded)}

func (t *Table) startFeather(in input, _ Hints) error {
	whole, locate, err := t.openArrow(in)
	if err != nil {
		return err
	}
	reader, err := ipc.NewFileReader(whole, arrowLimits...)
	if err != nil {
		return damaged("Arrow", err)
	}
	t.rewrite = t.rewriteBatches(func(w io.Writer, schema *arrow.Schema) (BatchWriter, error) {
		return ipc.NewFileWriter(w, ipc.WithSchema(schema))
	}, true)
	return t.startBatches("Arrow", reader.Schema(), locate, reader.Read)
}

func (t *Table) startArrowStream(in input, _ Hints) error {
	whole, locate, err := t.openArrow(in)
	if err != nil {
		return err
	}
	reader, err := ipc.NewReader(whole, arrowLimits...)
	if err != nil {
		return damaged("Arrow", err)
	}
	t.rewrite = t.rewriteBatches(func(w io.Writer, schema *arrow.Schema) (BatchWriter, error) {
		return ipc.NewWriter(w, ipc.WithSchema(schema)), nil
	}, false)
	return t.startBatches("Arrow", reader.Schema(), locate, func() (arrow.RecordBatch, error) {
		start, _ := whole.Seek(0, io.SeekCurrent)
		batch, err := reader.Read()
		if !errors.Is(err, io.EOF) {
			return batch, err
		}
		// The library also reports the end where a batch breaks off between its parts.
		rest, _ := io.ReadAll(io.NewSectionReader(whole, start, int64(len(arrowStreamEnd))))
		if len(rest) == 0 {
			t.warn("the stream has no end mark, which is optional; if its download was cut short, rows are missing")
		} else if string(rest) != arrowStreamEnd {
			return nil, io.ErrUnexpectedEOF
		}
		return nil, io.EOF
	})
}

// openArrow also returns what gives a value of the latest batch its span in the file. That is empty for a value that
// had to be decompressed.
func (t *Table) openArrow(in input) (whole *io.SectionReader, locate func(value []byte) string, err error) {
	in, err = t.seekable(in)
	file := &arrowFile{ReaderAt: in.file}
	locate = func(value []byte) string {
		within := int64(reflect.ValueOf(value).Pointer()) - int64(reflect.ValueOf(file.piece).Pointer())
		if in.compression != "" || within < 0 || within+int64(len(value)) > int64(len(file.piece)) {
			return ""
		}
		return t.spanOf(file.offset+within, len(value))
	}
	return io.NewSectionReader(file, 0, in.size), locate, err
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
