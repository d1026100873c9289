package table

import (
	"bufio"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// CheckEncoding refuses a name that is of no charset.
func CheckEncoding(name string) error {
	if _, err := htmlindex.Get(name); err != nil && name != "" {
		return fault.Usagef("--encoding %q is not known; use a name such as gbk, big5, shift_jis, euc-kr, windows-1251 or utf-8", name)
	}
	return nil
}

// asUTF8 gives a file's text as UTF-8, and the name of its charset if that is another. A byte order mark counts for
// more than the name that the user gave, so that one flag serves files of which only some need it.
func (t *Table) asUTF8(in input, named string) (text input, charset string, err error) {
	head, err := in.head()
	if err != nil {
		return text, "", err
	}
	is := func(marks ...string) bool { return startsWith(marks...)(head) }
	// Without a byte order mark, UTF-16 shows in the zero that every ASCII character has as one of its two bytes.
	unmarked := named == "" && len(head) >= 4
	littleEndian := unmarked && head[0] != 0 && head[1]|head[3] == 0
	bigEndian := unmarked && head[1] != 0 && head[0]|head[2] == 0
	var (
		decoder encoding.Encoding
		mark    int
	)
	switch {
	case is("\xEF\xBB\xBF"):
		mark = 3
	case is("\xFF\xFE\x00\x00", "\x00\x00\xFE\xFF"):
		decoder = utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
		charset = "UTF-32"
	case is("\xFF\xFE", "\xFE\xFF"), littleEndian:
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
		charset = "UTF-16"
	case bigEndian:
		decoder = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
		charset = "UTF-16"
	case named != "":
		if decoder, err = htmlindex.Get(named); err != nil {
			return text, "", CheckEncoding(named)
		}
		if decoder == unicode.UTF8 {
			return in, "", nil
		}
		charset, _ = htmlindex.Name(decoder) // it came from that index
		t.charset = charset
	default:
		windows, err := isWindows1252(in.open())
		if err != nil {
			return text, "", err
		}
		if windows {
			decoder = charmap.Windows1252
			charset = "Windows-1252"
			t.warn("the file is not UTF-8 and is read as Windows-1252, which garbles text in any other charset; name its own with --encoding, as in --encoding gbk")
		}
	}
	text.open = func() io.Reader {
		raw := in.open()
		if decoder != nil {
			return decoder.NewDecoder().Reader(raw)
		}
		_, _ = io.ReadFull(raw, make([]byte, mark)) // these bytes were read before
		return raw
	}
	return text, charset, nil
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
