package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// lines reads lines that end in LF, CRLF or CR, and can look ahead.
type lines struct {
	scanner *bufio.Scanner
	ahead   []string
	number  int // of the last line that was dropped
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(filling{r})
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

// filling reads as much as it is asked for. A scanner searches a line from its start after every read, so the small
// pieces that decoders give would make a long line cost its length squared.
type filling struct{ io.Reader }

func (f filling) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = f.Reader.Read(p[n:])
		n += more
	}
	return n, err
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

func (l *lines) drop(n int) {
	l.ahead = l.ahead[n:]
	l.number += n
}
