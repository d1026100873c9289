package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// headerWindow is how many rows are looked at to find the header below any title rows.
const headerWindow = 50

// ErrEmpty is in the error that Open gives for a file that has neither a header nor rows.
var ErrEmpty = errors.New("the file has no header and no rows; check that it was saved or downloaded whole")

// header is a candidate for a table's header.
type header struct {
	at      int // among the rows that were looked at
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
	return best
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

// repeatsHeader finds the header again further down, where files were joined end to end.
func (t *Table) repeatsHeader(row Row) bool {
	return slices.EqualFunc(row.Cells, t.Columns, func(cell, column string) bool { return Trim(cell) == column })
}
