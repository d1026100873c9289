package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A format is one kind of file. Its start sets the table's Format, Family and columns, and its next and rewrite.
type format struct {
	is    func(head []byte) bool
	start func(t *Table, in input, hints Hints) error
}

// headSize is how much of a file the formats are shown.
const headSize = 1 << 16

// binaryFormats are tried on a file's first bytes, after any decompression.
var binaryFormats = []format{
	{startsWith("PAR1"), (*Table).startParquet},
	{startsWith(arrowFileMark), (*Table).startFeather},
	{startsWith(arrowStreamMark), (*Table).startArrowStream},
	{isTar, (*Table).startWebDataset},
	{startsWith("PK\x03\x04"), (*Table).startWorkbook},
	{startsWith("\xD0\xCF\x11\xE0"), refuse("this is an old or a password-protected Excel file; save it as plain .xlsx or CSV")},
	{startsWith("BZh9", "\xFD7zXZ"), refuse("the file is compressed, and not by gzip or zstd; unpack it first")},
	{startsWith(gzipMark, zstdMark), refuse("the file is compressed twice; unpack it first")},
	{startsWith("\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"), refuse(pickled)},
	{startsWith("\x89PNG", "\xFF\xD8\xFF"), refuse("this is a picture, and not a table; " + nameATable)},
	{startsWith("version https://git-lfs"), refuse("this is a git-lfs pointer and not the data; run git lfs pull")},
}

// textFormats are tried on the start of any other file, as UTF-8. What is none of them is delimited text.
var textFormats = []format{
	{regexp.MustCompile(`^[^\x00]{0,15}\x00|^[^\r\n]*\x00`).Match, refuse("this is not a table, or else UTF-32, or UTF-16 that needs --encoding utf-16le; " + nameATable)},
	{regexp.MustCompile(`(?i)^\s*<(!doctype|html|\?xml)`).Match, refuse("this is a web page and not a table; download the raw file")},
	{regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*([\[{\]"\d]|null))`).Match, (*Table).startJSON},
	{isWeibo, (*Table).startWeibo},
}

const (
	nameATable = "name a CSV, TSV, JSON, JSON Lines, xlsx, Parquet, Arrow or WebDataset file"
	pickled    = "this is a Python pickle, which is never loaded because it can run code; if you trust it, convert it in Python, " +
		`as with pandas.DataFrame(pandas.read_pickle(FILE)).to_json("data.jsonl", orient="records", lines=True)`
)

func startsWith(marks ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) })
	}
}

func refuse(message string) func(*Table, input, Hints) error {
	return func(*Table, input, Hints) error { return errors.New(message) }
}

func (t *Table) start(in input, hints Hints) error {
	in, err := decompressed(in)
	if err != nil {
		return err
	}
	if err := t.startFormat(in, hints); err != nil {
		return err
	}
	if in.compression != "" {
		t.Format += ", " + in.compression
	}
	return nil
}

func (t *Table) startFormat(in input, hints Hints) error {
	head, err := in.head()
	if err != nil {
		return err
	}
	for _, f := range binaryFormats {
		if f.is(head) {
			return f.start(t, in, hints)
		}
	}
	if in.size > maxFile {
		return fmt.Errorf("the file has %d GiB and the limit is %d; split it into several", in.size>>30, maxFile>>30)
	}
	if err := t.startText(t.asUTF8(in, hints.Encoding), hints); err != nil {
		return err
	}
	if t.charset != "" {
		t.Format += " in " + t.charset
	}
	return nil
}

func (t *Table) startText(text input, hints Hints) error {
	head, err := text.head()
	if err != nil {
		return err
	}
	for _, f := range textFormats {
		if f.is(head) {
			return f.start(t, text, hints)
		}
	}
	switch ending := Ending(t.Path); {
	case ending == ".pkl", ending == ".pickle": // the oldest pickles are text, with no mark
		return errors.New(pickled)
	case strings.HasPrefix(ending, ".json") && len(bytes.TrimSpace(head)) > 0:
		return errors.New("line 1 does not start a JSON list or object; remove what stands before the data")
	}
	return t.startDelimited(text, hints)
}

// Ending is a file's extension in lower case, before any that compression has added: ".csv" for data.csv.gz.
func Ending(path string) string { return strings.ToLower(filepath.Ext(Uncompressed(path))) }

// input is a file's content. Most formats go through it more than once, and none holds all of it in memory.
type input struct {
	open        func() io.Reader // from the start
	file        io.ReaderAt      // nil where the content is not the file's own bytes
	size        int64            // of file
	compression string
}

func inputOf(file io.ReaderAt, size int64) input {
	return input{open: func() io.Reader { return io.NewSectionReader(file, 0, size) }, file: file, size: size}
}

func (in input) head() ([]byte, error) { return io.ReadAll(io.LimitReader(in.open(), headSize)) }
