package disk

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// This file gives a path to a run of bytes inside a file, as in shard.tar#512+678.
//
// An image in a WebDataset shard or an Arrow file can so be read where it lies, and need not be unpacked.

// Span is Size bytes of File, from Offset on.
type Span struct {
	File         string
	Offset, Size int64
}

func (s Span) String() string { return fmt.Sprintf("%s#%d+%d", s.File, s.Offset, s.Size) }

var spanNumbers = regexp.MustCompile(`^#(\d{1,18})\+(\d{1,18})$`)

// ParseSpan reads what String wrote. It reports false for any other path.
func ParseSpan(path string) (Span, bool) {
	at := strings.LastIndexByte(path, '#')
	if at < 1 {
		return Span{}, false
	}
	match := spanNumbers.FindStringSubmatch(path[at:])
	if match == nil {
		return Span{}, false
	}
	offset, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits always fit
	size, _ := strconv.ParseInt(match[2], 10, 64)
	return Span{path[:at], offset, size}, true
}

// SpanFile is the file that must exist for a path to be read: the path itself, unless it names a span.
func SpanFile(path string) string {
	if s, ok := ParseSpan(path); ok {
		return s.File
	}
	return path
}

// SpanSize is the number of bytes at a path, which may name a span.
func SpanSize(path string) (int64, error) {
	info, err := os.Stat(SpanFile(path))
	if err != nil {
		return 0, err
	}
	if s, ok := ParseSpan(path); ok {
		return s.Size, nil
	}
	return info.Size(), nil
}

// Read returns the span's bytes. The caller must have checked that Size is reasonable.
func (s Span) Read() ([]byte, error) {
	file, err := os.Open(s.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, s.Size)
	_, err = file.ReadAt(content, s.Offset)
	return content, err
}
