package table

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

const (
	gzipMark = "\x1F\x8B"
	zstdMark = "\x28\xB5\x2F\xFD"
)

// Uncompressed is a file's name without the ending that gzip or zstd gave it.
func Uncompressed(path string) string {
	switch ending := filepath.Ext(path); strings.ToLower(ending) {
	case ".gz", ".zst", ".zstd":
		return strings.TrimSuffix(path, ending)
	}
	return path
}

// decompressed gives what a gzip or zstd file holds, and any other file as it is.
func decompressed(in input) (input, error) {
	head, err := in.head()
	switch {
	case startsWith(gzipMark)(head):
		return input{compression: "gzip", open: func() io.Reader {
			r, err := gzip.NewReader(in.open())
			return &inflated{r: r, err: err, left: maxFile}
		}}, nil
	case startsWith(zstdMark)(head):
		return input{compression: "zstd", open: func() io.Reader {
			r, err := zstd.NewReader(in.open(), zstd.WithDecoderConcurrency(1)) // it then has nothing to close
			return &inflated{r: r, err: err, left: maxFile}
		}}, nil
	}
	return in, err
}

// CompressAs compresses a file in place, if name ends as a gzip or zstd file does.
func CompressAs(path, name string) error {
	if Uncompressed(name) == name {
		return nil
	}
	plain, err := os.Open(path)
	if err != nil {
		return err
	}
	defer plain.Close()
	return disk.Write(path, func(w io.Writer) (err error) {
		var out io.WriteCloser = gzip.NewWriter(w)
		if !strings.EqualFold(filepath.Ext(name), ".gz") {
			if out, err = zstd.NewWriter(w); err != nil {
				return err
			}
		}
		_, err = io.Copy(out, plain)
		return errors.Join(err, out.Close())
	})
}

var errInflated = fmt.Errorf("unpacked, the file is larger than the limit of %d GiB; split it into several", maxFile>>30)

// inflated applies the limit on a file's size to what comes out of a decompressor, and words its errors.
type inflated struct {
	r    io.Reader
	err  error
	left int64
}

func (f *inflated) Read(p []byte) (n int, err error) {
	if f.err == nil {
		n, f.err = f.r.Read(p)
		f.left -= int64(n)
	}
	switch {
	case f.left < 0:
		return 0, errInflated
	case f.err == nil, errors.Is(f.err, io.EOF):
		return n, f.err
	}
	return n, damaged("compressed", f.err)
}

func damaged(kind string, err error) error {
	return fault.Errorf(asCause(err), "the %s file is cut short or damaged (%v); download it again", kind, err)
}

// seekable serves the formats that are read from their end. It unpacks a compressed one to a file that has no name,
// and so is gone when the table is closed or the process ends.
func (t *Table) seekable(in input) (input, error) {
	if in.file != nil {
		return in, nil
	}
	file, err := os.CreateTemp("", "modbias-")
	if err != nil {
		return in, fmt.Errorf("there is nowhere to unpack it (%w); set TMPDIR, or unpack it first", err)
	}
	os.Remove(file.Name())
	t.files = append(t.files, file)
	in.file = file
	in.size, err = io.Copy(file, in.open())
	return in, err
}
