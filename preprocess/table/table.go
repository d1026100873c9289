// Package table reads tables as people save them and as benchmarks ship them: in the formats of formats.go, compressed
// or not, in the usual charsets, with or without title rows. It tells formats apart by content, and streams the rows.
package table

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Limits. docs/data.md states them.
const (
	maxFile    = 8 << 30 // formats that may hold the images are exempt, unless they are compressed
	maxLine    = 16 << 20
	maxField   = 1 << 20
	maxColumns = 4096
	maxDepth   = 64
)

// sampled is how many rows are looked at for what a table's cells hold.
const sampled = 200

// Hints help to find a table's header.
type Hints struct {
	// Known holds the Keys of the column names that the caller could use.
	Known []string
	// Unquoted reports whether a header is that of a format in which quotation marks are plain text. It may be nil.
	Unquoted func(columns []string) bool
	// Positions holds the columns that the user gave by number. With them, a table may lack a header.
	Positions []string
	// Encoding, unless empty, names the charset of a text file that has no byte order mark.
	Encoding string
	// AlwaysRepair splits rows as releases did that applied the repairs of delimited.go to standard CSV too.
	// Their runs know a row by its number.
	AlwaysRepair bool
}

func (h Hints) knows(column string) bool { return slices.Contains(h.Known, Key(column)) }

// Table is an open file.
type Table struct {
	Path    string
	Format  string   // how it is being read, in words
	Family  string   // the same for tables whose rows one Writer can take
	Columns []string // trimmed; empty for an unnamed one
	// Names gives, by column, the names that the file itself has for the values 0, 1 and so on.
	Names      map[int][]string
	Headerless bool // its columns are named by their positions, from 1
	// KeyColumn, unless empty, names the column of the keys by which the format itself tells rows apart.
	KeyColumn string
	// Bulky, unless nil, exempts a cell from the limit on a field. The caller sets it.
	Bulky func(column int, cell string) bool
	// Warnings says where the file could have been read otherwise. It is complete after Each.
	Warnings []string

	hints    Hints
	files    []*os.File
	schema   *arrow.Schema // of an Arrow or Parquet file
	declared *arrow.Schema // the types that a Parquet file names beyond its own; without fields if it names none
	charset  string        // as the user named it
	added    int           // columns at the end that derive fills
	derive   func(cells []string)
	reached  []dotted            // whose cells follow those of the Columns
	next     func() (Row, error) // io.EOF after the last row
	rewrite  func(io.Writer, change) (*Writer, error)
}

// Row is a table's row.
type Row struct {
	Line     int                // where it starts, from 1
	Cells    []string           // one for each column, and then one for each dotted name that was reached
	Embedded map[int][]Embedded // by column
	// Fault says why the row cannot be read. Its cells are then empty, or not to be trusted.
	Fault string

	object  []byte         // as a JSON file has it
	key     string         // likewise
	nested  map[int][]byte // likewise, the fields that are lists or objects, by column
	members []member       // as a WebDataset shard has it
	typed   []sheetCell    // as a workbook has it
	inBatch batchRow       // as an Arrow or Parquet file has it
}

// Open reads a table's header.
func Open(path string, hints Hints) (*Table, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Errorf(err, "%s: there is no such file; check the path", path)
	case err == nil && info.IsDir():
		return openFolder(path, hints)
	case err == nil && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file; %s", path, nameATable)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; check the path and its permissions", path, errors.Unwrap(err))
	}
	t := &Table{Path: path, hints: hints, files: []*os.File{file}}
	if err := guard(func() error { return t.start(inputOf(file, info.Size()), hints) }); err != nil {
		t.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// guard turns a panic of the xlsx, Parquet or Arrow library, which damaged files can cause, into an error.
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
		case row.Fault == "" && len(row.Embedded) == 0 && blank(row.Cells) && !row.holdsNested():
			continue
		}
		row = t.fitToColumns(row)
		if t.derive != nil {
			t.derive(row.Cells)
		}
		for _, d := range t.reached {
			row.Cells = append(row.Cells, d.cell(row))
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// Sample opens the file again, and gives its first sound rows. Any error shows when Each comes to it.
func (t *Table) Sample() (rows []Row) {
	again, err := Open(t.Path, t.hints)
	if err != nil {
		return nil
	}
	defer again.Close()
	again.Bulky = func(int, string) bool { return true }
	_ = again.Each(func(row Row) error {
		if row.Fault == "" {
			rows = append(rows, row)
		}
		if len(rows) == sampled {
			return io.EOF
		}
		return nil
	})
	return rows
}

// fitToColumns gives a row a cell for each column, and a fault if it had too few or too many.
func (t *Table) fitToColumns(row Row) Row {
	n := len(row.Cells)
	want := len(t.Columns) - t.added
	tooFew := n < want && !blank(t.Columns[n:want])
	tooMany := n > want && !blank(row.Cells[want:])
	if row.Fault == "" && (tooFew || tooMany) {
		row.Fault = fmt.Sprintf("it has %d fields and the header has %d; check its separators and quotes", n, want)
	}
	row.Cells = resized(row.Cells, len(t.Columns))
	for i, cell := range row.Cells {
		switch {
		case len(cell) > maxField && (t.Bulky == nil || !t.Bulky(i, cell)) && !t.reachesInto(i):
			row.Cells[i] = ""
			row.Fault = fmt.Sprintf("a field is longer than the limit of %d MiB", maxField>>20)
		case !utf8.ValidString(cell):
			row.Fault = badBytes
		case t.charset != "" && strings.ContainsRune(cell, unicode.ReplacementChar):
			row.Fault = fmt.Sprintf("it holds bytes that are not %s; check --encoding", t.charset)
		}
	}
	return row
}

// Extend adds columns that the file lacks. derive is given each row's cells, and fills the new ones at their end.
func (t *Table) Extend(columns []string, derive func(cells []string)) {
	t.Columns = slices.Concat(t.Columns, columns)
	t.added = len(columns)
	t.derive = derive
}

// resized cuts cells to n, or adds empty ones.
func resized(cells []string, n int) []string {
	lacking := max(0, n-len(cells))
	return append(cells, make([]string, lacking)...)[:n]
}

func (t *Table) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, t.Path+": "+fmt.Sprintf(format, args...))
}

// Close closes the file.
func (t *Table) Close() {
	for _, file := range t.files {
		_ = file.Close()
	}
}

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
