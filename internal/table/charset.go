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
)

// asUTF8 finds a file's charset, which is empty for UTF-8. Each call of text reads the file from its start, as UTF-8.
func asUTF8(file io.ReaderAt, size int64) (text func() io.Reader, charset string, err error) {
	head := make([]byte, 4)
	n, _ := file.ReadAt(head, 0)
	head = head[:n]
	is := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	// Without a byte order mark, UTF-16 shows in the zero that every ASCII character has as one of its two bytes.
	littleEndian := n == 4 && head[0] != 0 && head[1]|head[3] == 0
	bigEndian := n == 4 && head[1] != 0 && head[0]|head[2] == 0
	var (
		decoder encoding.Encoding
		start   int64
	)
	switch {
	case is("\xEF\xBB\xBF"):
		start = 3
	case is("\xFF\xFE\x00\x00"), is("\x00\x00\xFE\xFF"):
		decoder = utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
		charset = "UTF-32"
	case is("\xFF\xFE"), is("\xFE\xFF"), littleEndian:
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
		charset = "UTF-16"
	case bigEndian:
		decoder = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
		charset = "UTF-16"
	default:
		windows, err := isWindows1252(io.NewSectionReader(file, 0, size))
		if err != nil {
			return nil, "", err
		}
		if windows {
			decoder = charmap.Windows1252
			charset = "Windows-1252"
		}
	}
	return func() io.Reader {
		raw := io.NewSectionReader(file, start, size-start)
		if decoder == nil {
			return raw
		}
		return decoder.NewDecoder().Reader(raw)
	}, charset, nil
}

// isWindows1252 reports whether most of what is not ASCII is not UTF-8 either. A few bad bytes among good UTF-8 are
// damage, and cost only their rows.
func isWindows1252(r io.Reader) (bool, error) {
	var good, bad int
	in := bufio.NewReaderSize(r, 1<<16)
	for {
		chunk, err := in.Peek(in.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		end := len(chunk)
		if err == nil {
			end -= utf8.UTFMax // a character that starts later may run into the next chunk
		}
		at := 0
		for at < end {
			if chunk[at] < utf8.RuneSelf {
				at++
				continue
			}
			_, width := utf8.DecodeRune(chunk[at:])
			at += width
			if width == 1 {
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
