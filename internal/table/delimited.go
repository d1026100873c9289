package table

import (
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// encoding/csv has no limits and no unquoted mode, and one stray quotation mark makes it stop or swallow the rows
// that follow. Scraped captions are full of those, so a row that does not parse is read again as a plain line.

var separators = []struct{ mark, format string }{
	{",", "CSV"}, {"\t", "TSV"}, {";", "CSV with semicolons"}, {"|", "CSV with bars"},
}

type delimited struct {
	*lines
	separator string
	unquoted  bool
	width     int // of the header; 0 until it is known
}

func (t *Table) startDelimited(text func() io.Reader, hints Hints) error {
	var (
		best   header
		sample []Row
		d      *delimited
	)
	for _, s := range separators {
		trial := &delimited{lines: newLines(text()), separator: s.mark}
		rows, err := take(trial.next, headerWindow)
		if err != nil {
			return err
		}
		if h := findHeader(rows, hints); d == nil || h.compare(best) > 0 {
			best, sample, t.Format = h, rows, s.format
			d = &delimited{lines: newLines(text()), separator: s.mark}
		}
	}
	if _, err := take(d.next, best.at+1); err != nil {
		return err
	}
	// R leaves the column of row names out of the header.
	if below := sample[min(best.at+1, len(sample)):]; len(below) > 1 && !slices.ContainsFunc(below, func(r Row) bool {
		return len(r.Cells) != len(best.columns)+1 || r.Cells[len(best.columns)] == "" || strings.Trim(r.Cells[0], "0123456789") != ""
	}) {
		best.columns = append([]string{""}, best.columns...)
	}
	d.width, d.unquoted = len(best.columns), hints.Unquoted != nil && hints.Unquoted(best.columns) && d.separator == "\t"
	t.Family, t.rewrite = "CSV", d.rewrite
	t.next = func() (Row, error) {
		row, err := d.next()
		if t.repeatsHeader(row) {
			row.Cells = nil
		}
		return row, err
	}
	return t.setColumns(best.columns)
}

// take reads up to n rows that are not empty.
func take(next func() (Row, error), n int) (rows []Row, err error) {
	for len(rows) < n {
		row, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if row.Fault != "" || !blank(row.Cells) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (d *delimited) next() (Row, error) {
	line, err := d.peek(0)
	if err != nil {
		return Row{}, err
	}
	row, used := Row{Line: d.number + 1}, 1
	if !d.unquoted && strings.Contains(line, `"`) {
		if cells, n := d.quoted(); cells != nil && (n == 1 || d.oneRow(cells, n)) {
			row.Cells, used = cells, n
		}
	}
	if row.Cells == nil {
		row.Cells = strings.SplitN(strings.TrimSuffix(line, "\x1A"), d.separator, maxColumns+2)
	}
	if slices.ContainsFunc(d.ahead[:used], func(line string) bool { return !utf8.ValidString(line) }) {
		row.Fault = badBytes
	}
	d.drop(used)
	return row, nil
}

// oneRow tells a caption with line breaks from whole rows that lie between two stray quotation marks. A caption's
// own commas can make a few of its lines look like whole rows, where tabs hardly can.
func (d *delimited) oneRow(cells []string, lines int) bool {
	if d.width == 0 {
		return true
	}
	partial := slices.ContainsFunc(d.ahead[:lines], func(line string) bool { return strings.Count(line, d.separator) != d.width-1 })
	return len(cells) >= d.width && blank(cells[d.width:]) && (partial || d.separator != "\t" && lines <= 3)
}

// quoted reads the next row by RFC 4180, and says how many lines it has. It returns nil if the row breaks the rules.
func (d *delimited) quoted() (cells []string, lines int) {
	rest, lines := d.ahead[0], 1
	for more := true; more; {
		var cell string
		if inside, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); ok {
			if cell, rest, ok = d.untilQuote(inside, &lines); !ok {
				return nil, 0
			}
			if rest, more = strings.CutPrefix(strings.TrimLeft(rest, " "), d.separator); !more && rest != "" {
				return nil, 0
			}
		} else {
			cell, rest, more = strings.Cut(rest, d.separator)
		}
		if cells = append(cells, cell); len(cells) > maxColumns {
			return nil, 0
		}
	}
	return cells, lines
}

// untilQuote reads up to a closing quotation mark, through further lines if need be.
func (d *delimited) untilQuote(rest string, lines *int) (cell, after string, closed bool) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(rest, `"`)
		out.WriteString(before)
		switch {
		case found && strings.HasPrefix(after, `"`):
			out.WriteByte('"')
			rest = after[1:]
		case found:
			return out.String(), after, true
		default:
			next, err := d.peek(*lines) // an error shows again when that line's turn comes
			if err != nil || out.Len() > maxField {
				return "", "", false
			}
			out.WriteByte('\n')
			rest, *lines = next, *lines+1
		}
	}
}
