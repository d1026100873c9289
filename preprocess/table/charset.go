package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// CheckEncoding refuses a name that is of no charset.
func CheckEncoding(name string) error {
	if _, err := htmlindex.Get(name); err != nil && name != "" {
		return fault.Usagef("--encoding %q is not known; use a name such as gbk, big5, shift_jis, euc-kr, windows-1251 or utf-8", name)
	}
	return nil
}

// asUTF8 gives a file's text: in the charset of its byte order mark, or else in the named one, or else in UTF-8.
// Bytes that do not fit a named charset cost only their rows. Where none is named, they refuse the file.
func (t *Table) asUTF8(in input, named string) input {
	charset := encoding.Nop
	if known, _ := htmlindex.Get(named); known != nil && known != unicode.UTF8 {
		charset = known
		t.charset, _ = htmlindex.Name(known) // it came from that index
	}
	return input{open: func() io.Reader {
		text := transform.NewReader(in.open(), unicode.BOMOverride(charset.NewDecoder()))
		if named != "" {
			return text
		}
		return &placing{Reader: transform.NewReader(text, encoding.UTF8Validator)}
	}}
}

// placing gives the line at which a text stops being UTF-8.
type placing struct {
	io.Reader
	breaks int
}

func (p *placing) Read(text []byte) (int, error) {
	n, err := p.Reader.Read(text)
	p.breaks += bytes.Count(text[:n], []byte("\n"))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = fmt.Errorf("line %d is not UTF-8; save the file as UTF-8, or name a manifest's charset, as in --encoding windows-1252 or --encoding gbk (--encoding utf-8 skips such rows)", p.breaks+1)
	}
	return n, err
}

const badBytes = "it holds bytes that are not UTF-8; save the file as UTF-8"
