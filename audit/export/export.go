// Package export writes a run's per-sample tensors for other programs. docs/files.md lists the arrays.
package export

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/progress"
)

// Options says what to export beside the labels and scores.
type Options struct {
	Features bool      // embeddings, tokens, attention, cores and each token's flow
	Store    string    // the feature store, if it has moved since the run
	Log      io.Writer // for progress; may be nil
	// Overwrite allows replacing a file that is not an earlier export. Manifests, predictions and images never are.
	Overwrite bool
}

// Array describes one array of an export.
type Array struct {
	Name  string `json:"name"`
	Type  string `json:"type"` // string, bool, int64, float32 or float64
	Shape []int  `json:"shape"`
}

// format is a kind of file.
type format struct {
	write func(io.Writer, *sheet) error
	names func(file *os.File, size int64) ([]string, error) // of the arrays in a file
}

var formats = map[string]format{
	".npz":         {writeNPZ, namesInNPZ},
	".safetensors": {writeSafetensors, namesInSafetensors},
	".parquet":     {writeParquet, namesInParquet},
}

// Write exports a run to a file whose name ends in .npz, .safetensors or .parquet.
// It holds one sample's features at a time.
func Write(ctx context.Context, r *run.Run, path string, o Options) ([]Array, error) {
	f, ok := formats[strings.ToLower(filepath.Ext(path))]
	if !ok {
		return nil, fault.Usagef("the format of %s is not known; end its name in .npz, .safetensors or .parquet", path)
	}
	if err := checkOutput(ctx, r, path, f, o.Overwrite); err != nil {
		return nil, err
	}
	s := &sheet{ctx: ctx, rows: len(r.Samples), arrays: scoreArrays(r)}
	if o.Features {
		features, err := run.OpenStore(r, o.Store)
		if err != nil {
			return nil, err
		}
		defer features.Close()
		more, err := featureArrays(r, features)
		if err != nil {
			return nil, err
		}
		s.arrays = append(s.arrays, more...)
	}
	s.bar = progress.Start(o.Log, "Exporting", int64(s.rows*len(s.arrays)), "values")
	defer s.bar.End()

	var written []Array
	for _, a := range s.arrays {
		written = append(written, Array{a.name, a.kind.name, append([]int{s.rows}, a.shape...)})
	}
	return written, disk.Write(path, func(w io.Writer) error { return f.write(w, s) })
}

// sheet is the arrays to write, which all have the same rows.
type sheet struct {
	ctx    context.Context
	rows   int
	arrays []array
	bar    *progress.Task
}

// array is computed row by row.
type array struct {
	name  string
	kind  kind
	shape []int // of one row
	// row appends row i to dst: little-endian numbers, a byte for each bool, or a string's UTF-8.
	row func(dst []byte, i int) ([]byte, error)
}

// kind is an element type, as each format names it.
type kind struct {
	name, numpy, safetensors string
	size                     int
	arrow                    arrow.DataType
}

var (
	text    = kind{"string", "<U", "U8", 1, arrow.BinaryTypes.String}
	boolean = kind{"bool", "|b1", "BOOL", 1, arrow.FixedWidthTypes.Boolean}
	integer = kind{"int64", "<i8", "I64", 8, arrow.PrimitiveTypes.Int64}
	single  = kind{"float32", "<f4", "F32", 4, arrow.PrimitiveTypes.Float32}
	double  = kind{"float64", "<f8", "F64", 8, arrow.PrimitiveTypes.Float64}
)

func (s *sheet) read(a array, dst []byte, i int) ([]byte, error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	s.bar.Add(1)
	return a.row(dst[:0], i)
}

// stream writes all of an array's rows, each through convert unless that is nil.
func (s *sheet) stream(w io.Writer, a array, convert func([]byte) []byte) (err error) {
	var row []byte
	for i := range s.rows {
		if row, err = s.read(a, row, i); err != nil {
			return err
		}
		if convert != nil {
			row = convert(row)
		}
		if _, err := w.Write(row); err != nil {
			return err
		}
	}
	return nil
}

// longest measures the longest string of an array, and is at least 1.
func (s *sheet) longest(a array, length func([]byte) int) int {
	most := 1
	for i := range s.rows {
		row, _ := a.row(nil, i) // strings are in memory
		most = max(most, length(row))
	}
	return most
}
