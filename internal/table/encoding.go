package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// decode finds a file's encoding, and returns a way to read it as UTF-8 from the start. name is empty for UTF-8.
func decode(file io.ReaderAt, size int64) (text func() io.Reader, name string, err error) {
	head := make([]byte, 4)
	n, _ := file.ReadAt(head, 0)
	head = head[:n]
	is := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	var (
		from  encoding.Encoding
		start int64
	)
	switch {
	case is("\xEF\xBB\xBF"):
		start = 3
	case is("\xFF\xFE\x00\x00"), is("\x00\x00\xFE\xFF"):
		from, name = utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM), "UTF-32"
	case is("\xFF\xFE"), is("\xFE\xFF"), n == 4 && head[0] != 0 && head[1]|head[3] == 0:
		from, name = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16"
	case n == 4 && head[1] != 0 && head[0]|head[2] == 0:
		from, name = unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "UTF-16"
	default:
		legacy, err := isLegacy(io.NewSectionReader(file, 0, size))
		if err != nil {
			return nil, "", err
		}
		if legacy {
			from, name = charmap.Windows1252, "Windows-1252"
		}
	}
	return func() io.Reader {
		raw := io.NewSectionReader(file, start, size-start)
		if from == nil {
			return raw
		}
		return from.NewDecoder().Reader(raw)
	}, name, nil
}

// isLegacy reports whether most of what is not ASCII is not UTF-8 either. A few bad bytes among good UTF-8 are
// damage, and cost only their rows.
func isLegacy(r io.Reader) (bool, error) {
	var good, bad int
	in := bufio.NewReaderSize(r, 1<<16)
	for {
		chunk, err := in.Peek(in.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		end := len(chunk)
		if err == nil {
			end -= utf8.UTFMax
		}
		at := 0
		for at < end {
			if chunk[at] < utf8.RuneSelf {
				at++
				continue
			}
			_, width := utf8.DecodeRune(chunk[at:])
			if at += width; width == 1 {
				bad++
			} else {
				good++
			}
		}
		if errors.Is(err, io.EOF) {
			return bad > good, nil
		}
		_, _ = in.Discard(at)
	}
}

const badBytes = "it holds bytes that are not UTF-8; save the file as UTF-8"

// lines reads lines that end in LF, CRLF or CR, and can look ahead.
type lines struct {
	scanner *bufio.Scanner
	ahead   []string
	number  int // of the last line that was dropped
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 1<<16), maxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		switch end := bytes.IndexAny(data, "\r\n"); {
		case end < 0 && atEOF && len(data) > 0:
			return len(data), data, nil
		case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
			return 0, nil, nil
		case bytes.HasPrefix(data[end:], []byte("\r\n")):
			return end + 2, data[:end], nil
		default:
			return end + 1, data[:end], nil
		}
	})
	return &lines{scanner: scanner}
}

// peek returns the line that lies n after the next one, or io.EOF.
func (l *lines) peek(n int) (string, error) {
	for len(l.ahead) <= n {
		if l.scanner.Scan() {
			l.ahead = append(l.ahead, l.scanner.Text())
			continue
		}
		switch err := l.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return "", fault.Errorf(err, "line %d is longer than the limit of %d MiB; check that this is a table", l.number+len(l.ahead)+1, maxLine>>20)
		case err != nil:
			return "", err
		}
		return "", io.EOF
	}
	return l.ahead[n], nil
}

func (l *lines) drop(n int) { l.ahead, l.number = l.ahead[n:], l.number+n }
