package table

import (
	"io"

	"github.com/xuri/excelize/v2"
)

// rewriteWorkbook writes one sheet, in which each cell keeps its value, its type and its number format. The library's
// stream writer would cut numbers to 15 digits.
func rewriteWorkbook(w io.Writer, c change) (*Writer, error) {
	out := &sheetWriter{book: excelize.NewFile(), styles: map[*numberFormat]int{}}
	return &Writer{
		Put: func(row Row, values ...string) error {
			typed := make([]sheetCell, len(c.columns))
			copy(typed, row.typed)
			for column, value := range c.each(values) {
				typed[column] = sheetCell{}
				if c.numbers {
					typed[column].number = value
				}
			}
			return out.putRow(c.cells(row, values), typed)
		},
		Close: func() error {
			defer out.book.Close()
			return out.book.Write(w)
		},
	}, c.header(func(names []string) error { return out.putRow(names, make([]sheetCell, len(names))) })
}

type sheetWriter struct {
	book   *excelize.File
	line   int
	styles map[*numberFormat]int
}

func (s *sheetWriter) putRow(texts []string, typed []sheetCell) error {
	s.line++
	for i, text := range texts {
		name, _ := excelize.CoordinatesToCellName(i+1, s.line) // a wrong name is refused below
		if err := s.putCell(name, text, typed[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheetWriter) putCell(name, text string, cell sheetCell) (err error) {
	const sheet = "Sheet1"
	switch {
	case text == "":
		return nil
	case cell.truth:
		return s.book.SetCellBool(sheet, name, text == "TRUE")
	case cell.number == "":
		return s.book.SetCellStr(sheet, name, text)
	}
	if err := s.book.SetCellDefault(sheet, name, cell.number); err != nil || cell.format == nil {
		return err
	}
	if _, made := s.styles[cell.format]; !made {
		if s.styles[cell.format], err = s.book.NewStyle(&cell.format.Style); err != nil {
			return err
		}
	}
	return s.book.SetCellStyle(sheet, name, name, s.styles[cell.format])
}
