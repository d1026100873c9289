package table

import (
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"
)

// maxWorkbook limits an xlsx file both as it is and unpacked, since it is held in memory.
const maxWorkbook = 1 << 30

// startWorkbook reads the sheet whose header names most of what the caller needs.
func (t *Table) startWorkbook(in input, hints Hints) error {
	in, err := t.seekable(in)
	if err != nil {
		return err
	}
	if in.size > maxWorkbook {
		return fmt.Errorf("the workbook or zip archive is larger than the limit of %d GiB; save a workbook as CSV, and unpack an archive", maxWorkbook>>30)
	}
	book, err := excelize.OpenReader(io.NewSectionReader(in.file, 0, in.size), excelize.Options{UnzipSizeLimit: maxWorkbook, UnzipXMLSizeLimit: maxWorkbook})
	if err != nil {
		return fmt.Errorf("this zip archive is not an xlsx workbook that can be read (%w); unpack it, or save it as .xlsx or CSV", err)
	}
	var (
		best   header
		chosen string
		tied   string
	)
	for _, sheet := range book.GetSheetList() {
		rows, err := take(sheetRows(book, sheet), headerWindow)
		if err != nil {
			return err
		}
		switch h := findHeader(rows, hints); {
		case h.known > best.known, best.filled == 0 && h.filled > 0:
			best = h
			chosen = sheet
			tied = ""
		case h.known == best.known && h.known >= 2 && len(rows) > h.at+1:
			tied = sheet
		}
	}
	if tied != "" {
		return fmt.Errorf("sheets %q and %q both look like the data; save each as a file of its own", chosen, tied)
	}
	if err := t.setColumns(best.columns); err != nil {
		return err
	}
	next := sheetRows(book, chosen)
	if _, err := take(next, best.at+1); err != nil {
		return err
	}
	t.Format = fmt.Sprintf("xlsx, sheet %q", chosen)
	t.Family = "xlsx"
	t.rewrite = rewriteWorkbook
	t.noteHeader(best)
	t.next = func() (Row, error) {
		row, err := next()
		// A sheet leaves empty cells out, and a note beside the table shifts nothing.
		row.Cells = resized(row.Cells, len(best.columns))
		row.typed = row.typed[:min(len(row.typed), len(row.Cells))]
		return row, err
	}
	return nil
}

// sheetRows returns a function that gives a sheet's rows one by one, and then io.EOF.
func sheetRows(book *excelize.File, sheet string) func() (Row, error) {
	line := 0
	unreadable := func(err error) error {
		return fmt.Errorf("sheet %q cannot be read at row %d (%w); save the workbook again", sheet, line, err)
	}
	properties, _ := book.GetWorkbookProps() // without them, the defaults hold
	reader := cellReader{book, sheet, properties.Date1904 != nil && *properties.Date1904, map[int]*numberFormat{}}
	rows, err := book.Rows(sheet)
	if err != nil {
		return func() (Row, error) { return Row{}, unreadable(err) }
	}
	return func() (Row, error) {
		line++
		if !rows.Next() {
			if err := rows.Error(); err != nil {
				return Row{}, unreadable(err)
			}
			return Row{}, io.EOF
		}
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		typed := make([]sheetCell, len(cells))
		for i := 0; i < len(cells) && err == nil; i++ {
			cells[i], typed[i], err = reader.read(i, line, cells[i])
		}
		if err != nil {
			return Row{}, unreadable(err)
		}
		return Row{Line: line, Cells: cells, typed: typed}, nil
	}
}
