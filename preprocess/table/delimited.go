package table

import (
	"errors"
	"io"
	"strings"
	"sync"
)

// Rows are split here and not by encoding/csv, which has no limits and no unquoted mode, and which one stray quotation
// mark makes stop or swallow the rows that follow. MediaEval's tweets.txt is not quoted, and has captions that begin
// with such a mark. Fakeddit's TSV files are quoted, and have line breaks inside titles. So a file that keeps the rules
// of CSV is read by them. In any other, a row is read by those rules where it keeps them, and as a plain line where not.

var separators = []struct{ mark, format string }{
	{",", "CSV"}, {"\t", "TSV"}, {";", "CSV with semicolons"}, {"|", "CSV with bars"},
}

type delimited struct {
	*lines
	separator string
	unquoted  bool
	width     int // of the header; 0 until it is known
	maxQuoted int // bytes after which a quotation mark is taken to have no end

	// standard reports whether the whole file keeps the rules of CSV. That costs a pass, and few files need to ask.
	standard func() bool
	doubt    func(line int, asOneRow bool) // told of quoted lines that also look like rows
	bare     bool                          // a quotation mark has been met inside an unquoted field
}

// startDelimited tries each separator, and keeps the one that gives the best header.
func (t *Table) startDelimited(text input, hints Hints) error {
	var (
		best   header
		sample []Row
		d      *delimited
	)
	open := func(separator string) *delimited {
		return &delimited{lines: newLines(text.open()), separator: separator, maxQuoted: maxLine}
	}
	for _, s := range separators {
		rows, err := take(open(s.mark).next, headerWindow)
		if err != nil {
			return err
		}
		if h := findHeader(rows, hints); d == nil || h.compare(best) > 0 {
			best = h
			sample = rows
			t.Format = s.format
			d = open(s.mark)
		}
	}
	if _, err := take(d.next, best.at+1); err != nil {
		return err
	}
	t.noteHeader(best)
	if !t.Headerless && hasRowNumbers(best.rowsBelow(sample), len(best.columns)) {
		best.columns = append([]string{""}, best.columns...)
	}
	d.width = len(best.columns)
	d.unquoted = hints.Unquoted != nil && hints.Unquoted(best.columns) && d.separator == "\t"
	d.standard = sync.OnceValue(func() bool { return !hints.AlwaysRepair && open(d.separator).keepsRules(best) })
	d.doubt = t.warnOfQuotedRows()
	if hints.AlwaysRepair {
		d.maxQuoted = maxField
	}
	t.Family = "CSV"
	t.rewrite = d.rewrite
	t.next = func() (Row, error) {
		row, err := d.next()
		if !t.Headerless && t.repeatsHeader(row) {
			row.Cells = nil
		}
		return row, err
	}
	return t.setColumns(best.columns)
}

// hasRowNumbers reports whether every row starts with a number for which the header has no name. R's write.table
// saves its row names so.
func hasRowNumbers(rows []Row, names int) bool {
	for _, r := range rows {
		oneMore := len(r.Cells) == names+1 && r.Cells[names] != ""
		if !oneMore || strings.Trim(r.Cells[0], "0123456789") != "" {
			return false
		}
	}
	return len(rows) > 1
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
	row := Row{Line: d.number + 1}
	used := 1
	if !d.unquoted && strings.Contains(line, `"`) {
		if cells, n := d.quoted(); cells != nil && (n == 1 || d.isOneRow(cells, n)) {
			row.Cells = cells
			used = n
		}
	}
	if row.Cells == nil {
		line = strings.TrimSuffix(line, "\x1A") // DOS's mark for the end of a file
		row.Cells = strings.SplitN(line, d.separator, maxColumns+2)
	}
	d.drop(used)
	return row, nil
}

// isOneRow judges a quoted field that spans several lines. It may be a caption with line breaks, or whole rows that
// happen to lie between two stray quotation marks. In a file that breaks the rules elsewhere, the lines are taken
// for rows if each has a row's number of separators, unless they are so few that a caption's commas could explain it.
func (d *delimited) isOneRow(cells []string, lines int) bool {
	if d.width == 0 {
		return true
	}
	if !fits(cells, d.width) {
		return false
	}
	for _, line := range d.ahead[:lines] {
		if strings.Count(line, d.separator) != d.width-1 {
			return true
		}
	}
	if d.separator != "\t" && lines <= 3 {
		return true
	}
	d.doubt(d.number+1, d.standard())
	return d.standard()
}

func fits(cells []string, width int) bool { return len(cells) >= width && blank(cells[width:]) }

// keepsRules reports whether every quotation mark below the header is where CSV allows one.
func (d *delimited) keepsRules(h header) bool {
	if _, err := take(d.next, h.at+1); err != nil {
		return false
	}
	d.bare = false
	for {
		line, err := d.peek(0)
		if err != nil {
			return true // any error but the end shows again when the rows are read
		}
		if !strings.Contains(line, `"`) {
			d.drop(1)
			continue
		}
		cells, lines := d.quoted()
		if cells == nil || d.bare || lines > 1 && !fits(cells, len(h.columns)) {
			return false
		}
		d.drop(lines)
	}
}

// warnOfQuotedRows gives a function that says, once, how lines that could be read in two ways were read.
func (t *Table) warnOfQuotedRows() func(line int, asOneRow bool) {
	warned := false
	return func(line int, asOneRow bool) {
		switch {
		case warned:
		case asOneRow:
			t.warn("line %d begins a quoted field whose lines look like rows; it is read as one field, as CSV has it, so if they are rows, remove the quotation marks", line)
		default:
			t.warn("line %d begins a quoted field whose lines look like rows; they are read as rows, since other quotation marks break the rules of CSV, so if they are one field, save the file with standard quoting", line)
		}
		warned = true
	}
}

// quoted reads the next row by RFC 4180, and says how many lines it has. It returns nil if the row breaks the rules.
func (d *delimited) quoted() (cells []string, lines int) {
	rest := d.ahead[0]
	lines = 1
	for more := true; more; {
		var cell string
		if inside, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), `"`); ok {
			cell, rest, ok = d.untilQuote(inside, &lines)
			if !ok {
				return nil, 0
			}
			rest, more = strings.CutPrefix(strings.TrimLeft(rest, " "), d.separator)
			if !more && rest != "" {
				return nil, 0
			}
		} else {
			cell, rest, more = strings.Cut(rest, d.separator)
			d.bare = d.bare || strings.Contains(cell, `"`)
		}
		cells = append(cells, cell)
		if len(cells) > maxColumns {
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
			if err != nil || out.Len() > d.maxQuoted {
				return "", "", false
			}
			out.WriteByte('\n')
			rest = next
			*lines++
		}
	}
}
