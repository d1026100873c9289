package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// headerWindow is how many rows are looked at to find the header below any title rows.
const headerWindow = 50

// ErrEmpty is in the error that Open gives for a file that has neither a header nor rows.
var ErrEmpty = errors.New("the file has no header and no rows; check that it was saved or downloaded whole")

const noHeader = -1

// header is a candidate for a table's header.
type header struct {
	at      int // among the rows that were looked at, or noHeader
	columns []string
	known   int // different names that the caller could use
	filled  int // cells that are not empty
	below   int // rows under it that have as many fields
}

// compare is positive if h is the likelier header. The first difference decides.
func (h header) compare(other header) int {
	return cmp.Or(
		h.known-other.known,
		min(h.filled, 2)-min(other.filled, 2), // a wrong separator leaves a line in one piece
		h.below-other.below,
		h.filled-other.filled,
	)
}

// rowsBelow gives those of the rows that were looked at that come after the header.
func (h header) rowsBelow(rows []Row) []Row { return rows[min(h.at+1, len(rows)):] }

// findHeader picks the first row that has the most known names. If no row has two of them, it picks the first of the
// fullest rows, since a title above a table fills few cells.
func findHeader(rows []Row, hints Hints) (best header) {
	var fullest header
	for at, row := range rows {
		h := header{at: at}
		seen := map[string]bool{}
		for _, cell := range row.Cells {
			name := Trim(cell)
			h.columns = append(h.columns, name)
			if name != "" {
				h.filled++
			}
			if key := Key(name); !seen[key] && slices.Contains(hints.Known, key) {
				seen[key] = true
				h.known++
			}
		}
		if h.known > best.known {
			best = h
		}
		if h.filled > fullest.filled && (fullest.filled < 2 || h.filled > fullest.filled+1) {
			fullest = h
		}
	}
	if best.known < 2 {
		best = fullest
	}
	for _, row := range best.rowsBelow(rows) {
		if len(row.Cells) == len(best.columns) {
			best.below++
		}
	}
	return best.orNone(hints)
}

// orNone gives up a header that is only the first row of the data, and numbers the columns. It does so only for a user
// who gave columns by position, and not if those numbers are the header's own names, as pandas may have made them.
func (h header) orNone(hints Hints) header {
	unnamed := func(position string) bool { return !slices.Contains(h.columns, position) }
	if h.known >= 2 || !slices.ContainsFunc(hints.Positions, unnamed) {
		return h
	}
	h.at = noHeader
	for i := range h.columns {
		h.columns[i] = strconv.Itoa(i + 1)
	}
	return h
}

func (t *Table) setColumns(columns []string) error {
	switch {
	case blank(columns):
		return ErrEmpty
	case len(columns) > maxColumns:
		return fmt.Errorf("the table has more than the limit of %d columns; keep only those that are needed", maxColumns)
	}
	t.Columns = columns
	return nil
}

func (t *Table) noteHeader(h header) {
	if h.at == noHeader {
		t.Headerless = true
		t.Format += " without a header"
	}
}

// setKeyedColumns adds a last column, for the keys by which the format tells rows apart.
func (t *Table) setKeyedColumns(columns []string) error {
	t.KeyColumn = "id"
	if slices.ContainsFunc(columns, func(column string) bool { return Key(column) == "id" }) {
		t.KeyColumn = "__key__"
	}
	return t.setColumns(append(slices.Clone(columns), t.KeyColumn))
}

// repeatsHeader finds the header again further down, where files were joined end to end.
func (t *Table) repeatsHeader(row Row) bool {
	return slices.EqualFunc(row.Cells, t.Columns[:len(t.Columns)-t.added], func(cell, column string) bool { return Trim(cell) == column })
}
