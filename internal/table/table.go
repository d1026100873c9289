// Package table reads tables as people save them: CSV, TSV, JSON, JSON Lines, xlsx and Parquet, in the usual
// charsets, with or without title rows. It tells formats apart by content, and streams the rows.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/parquet-go/parquet-go"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Limits. docs/data.md states them.
const (
	maxFile    = 8 << 30 // Parquet is exempt, since it may hold the images
	maxLine    = 16 << 20
	maxField   = 1 << 20
	maxColumns = 4096
	maxDepth   = 64
)

// Hints help to find a table's header.
type Hints struct {
	// Known holds the Keys of the column names that the caller could use.
	Known []string
	// Unquoted reports whether a header is that of a format in which quotation marks are plain text. It may be nil.
	Unquoted func(columns []string) bool
}

// Table is an open file.
type Table struct {
	Path    string
	Format  string   // how it is being read, in words
	Family  string   // the same for tables whose rows one Writer can take
	Columns []string // trimmed; empty for an unnamed one
	// Names gives, by column, the names that the file itself has for the values 0, 1 and so on.
	Names map[int][]string

	file    *os.File
	next    func() (Row, error) // io.EOF after the last row
	rewrite func(io.Writer, change) (*Writer, error)
}

// Row is a table's row.
type Row struct {
	Line  int      // where it starts, from 1
	Cells []string // one for each column
	// Embedded holds, by column, the content of an image that lies in the table itself.
	Embedded map[int][]byte
	// Fault says why the row cannot be read. Its cells are then empty, or not to be trusted.
	Fault string

	object []byte      // as a JSON file has it
	values parquet.Row // as a Parquet file has it
}

// Open reads a table's header.
func Open(path string, hints Hints) (*Table, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Errorf(err, "%s: there is no such file; check the path", path)
	case err == nil && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file; name a CSV, TSV, JSON, JSON Lines, xlsx or Parquet file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; check the path and its permissions", path, errors.Unwrap(err))
	}
	t := &Table{Path: path, file: file}
	if err := guard(func() error { return t.start(info.Size(), hints) }); err != nil {
		t.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// guard turns a panic of the xlsx or Parquet library, which damaged files can cause, into an error.
func guard(read func() error) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fault.Errorf(asCause(failure), "the file is damaged (%v); save or download it again", failure)
		}
	}()
	return read()
}

// asCause gives the error, if any, that a library's failure may pass on. It never gives io.EOF, which a reader of
// rows would take for the end of a sound table.
func asCause(failure any) error {
	err, _ := failure.(error)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (t *Table) start(size int64, hints Hints) error {
	head := make([]byte, 512)
	n, _ := t.file.ReadAt(head, 0)
	is := func(magic string) bool { return bytes.HasPrefix(head[:n], []byte(magic)) }
	switch {
	case is("PAR1"):
		return t.startParquet(size)
	case size > maxFile:
		return fmt.Errorf("the file has %d GiB and the limit is %d; split it into several", size>>30, maxFile>>30)
	case is("PK\x03\x04"):
		return t.startWorkbook(size, hints)
	case is("\xD0\xCF\x11\xE0"):
		return errors.New("this is an old or a password-protected Excel file; save it as plain .xlsx or CSV")
	case is("\x1F\x8B"), is("BZh9"), is("\xFD7zXZ"), is("\x28\xB5\x2F\xFD"):
		return errors.New("the file is compressed; unpack it first")
	case is("version https://git-lfs"):
		return errors.New("this is a git-lfs pointer and not the data; run git lfs pull")
	}
	text, charset, err := asUTF8(t.file, size)
	if err != nil {
		return err
	}
	if err := t.startText(text, hints); err != nil {
		return err
	}
	if charset != "" {
		t.Format += " in " + charset
	}
	return nil
}

var (
	jsonStart   = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*([\[{\]"\d]|null))`)
	binaryStart = regexp.MustCompile(`^[^\x00]{0,15}\x00|^[^\r\n]*\x00`)
	htmlStart   = regexp.MustCompile(`(?i)^\s*<(!doctype|html|\?xml)`)
)

func (t *Table) startText(text func() io.Reader, hints Hints) error {
	head, err := io.ReadAll(io.LimitReader(text(), 1<<16))
	switch {
	case err != nil:
		return err
	case binaryStart.Match(head):
		return errors.New("this is not a table; name a CSV, TSV, JSON, JSON Lines, xlsx or Parquet file")
	case htmlStart.Match(head):
		return errors.New("this is a web page and not a table; download the raw file")
	case jsonStart.Match(head):
		return t.startJSON(text)
	case strings.HasPrefix(strings.ToLower(filepath.Ext(t.Path)), ".json") && len(bytes.TrimSpace(head)) > 0:
		return errors.New("line 1 does not start a JSON list or object; remove what stands before the data")
	}
	return t.startDelimited(text, hints)
}

// Each visits the rows that are not empty, once. It stops at the first error.
func (t *Table) Each(visit func(Row) error) error {
	for {
		var row Row
		err := guard(func() (err error) {
			row, err = t.next()
			return err
		})
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", t.Path, err)
		case row.Fault == "" && len(row.Embedded) == 0 && blank(row.Cells):
			continue
		}
		if err := visit(t.fitToColumns(row)); err != nil {
			return err
		}
	}
}

// fitToColumns gives a row a cell for each column, and a fault if it had too few or too many.
func (t *Table) fitToColumns(row Row) Row {
	n := len(row.Cells)
	want := len(t.Columns)
	tooFew := n < want && !blank(t.Columns[n:])
	tooMany := n > want && !blank(row.Cells[want:])
	if row.Fault == "" && (tooFew || tooMany) {
		row.Fault = fmt.Sprintf("it has %d fields and the header has %d; check its separators and quotes", n, want)
	}
	row.Cells = resized(row.Cells, want)
	for i, cell := range row.Cells {
		if len(cell) > maxField {
			row.Cells[i] = ""
			row.Fault = fmt.Sprintf("a field is longer than the limit of %d MiB", maxField>>20)
		}
	}
	return row
}

// resized cuts cells to n, or adds empty ones.
func resized(cells []string, n int) []string {
	lacking := max(0, n-len(cells))
	return append(cells, make([]string, lacking)...)[:n]
}

// Close closes the file.
func (t *Table) Close() { _ = t.file.Close() }

// Find returns the column of the first name that the table has, or -1. Names are compared by Key.
func (t *Table) Find(names ...string) (int, error) {
	for _, name := range names {
		matches := func(column string) bool { return Key(column) == Key(name) && column != "" }
		first := slices.IndexFunc(t.Columns, matches)
		exact := slices.Index(t.Columns, name)
		switch {
		case first < 0:
			continue
		case !slices.ContainsFunc(t.Columns[first+1:], matches):
			return first, nil
		case exact >= 0 && !slices.Contains(t.Columns[exact+1:], name):
			return exact, nil
		}
		return -1, fmt.Errorf("%s: two columns are named %q; rename one of them", t.Path, name)
	}
	return -1, nil
}

// Named lists the columns that have a name.
func (t *Table) Named() []string {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c string) bool { return c == "" })
}

// Key is a column's name without its letter case, spaces and punctuation.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Trim removes the spaces around a value, the invisible ones included.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' || r == 0 })
}

// Missing reports whether a trimmed value is one of the marks that pandas, R and spreadsheets write for none.
func Missing(s string) bool {
	switch s {
	case "", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None", `\N`:
		return true
	}
	return false
}

var wholeNumber = regexp.MustCompile(`^([+-]?\d+)[.,]0+$`)

// Whole drops the ".0" that a number gains when its column is saved as floats.
func Whole(s string) string {
	if !strings.HasSuffix(s, "0") {
		return s
	}
	return wholeNumber.ReplaceAllString(s, "$1")
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(c string) bool { return Trim(c) != "" })
}
