package table

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// sheetCell is what a workbook's cell has beside its text. That of a cell of text is empty.
type sheetCell struct {
	number string // as the file writes it; for a date, the days since 1900
	format *numberFormat
	truth  bool // it is TRUE or FALSE
}

// numberFormat is how a cell is shown. It is also all that tells a date from a number.
type numberFormat struct {
	excelize.Style
	date bool
}

// cellReader reads the cells of one sheet by their values, whatever Excel shows of them.
type cellReader struct {
	book     *excelize.File
	sheet    string
	from1904 bool                  // dates count from there, and not from 1900
	formats  map[int]*numberFormat // by style
}

// daysTo1904 lie between the starts of the two calendars that workbooks use.
const daysTo1904 = 1462

// read gives a cell's text and its typed value. raw is what the file holds for it.
func (r *cellReader) read(column, line int, raw string) (string, sheetCell, error) {
	number, notNumber := strconv.ParseFloat(raw, 64)
	if notNumber != nil {
		return raw, sheetCell{}, nil //nolint:nilerr // it is text
	}
	name, _ := excelize.CoordinatesToCellName(column+1, line)
	kind, err := r.book.GetCellType(r.sheet, name)
	switch {
	case kind == excelize.CellTypeBool:
		return strings.ToUpper(strconv.FormatBool(number != 0)), sheetCell{truth: true}, err
	case kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber, err != nil:
		return raw, sheetCell{}, err
	}
	style, err := r.book.GetCellStyle(r.sheet, name)
	cell := sheetCell{number: raw, format: r.format(style)}
	switch {
	case cell.format.date && number >= 0:
		if r.from1904 && number >= 1 {
			number += daysTo1904
			cell.number = strconv.FormatFloat(number, 'f', -1, 64)
		}
		return dateText(number), cell, err
	case strings.ContainsAny(raw, ".eE"):
		return strconv.FormatFloat(number, 'f', -1, 64), cell, err
	}
	return raw, cell, err // a float would lose a long id's last digits
}

func (r *cellReader) format(id int) *numberFormat {
	if r.formats[id] == nil {
		r.formats[id] = &numberFormat{}
		if style, err := r.book.GetStyle(id); err == nil { // a workbook need not have styles
			shown := excelize.Style{NumFmt: style.NumFmt, CustomNumFmt: style.CustomNumFmt}
			r.formats[id] = &numberFormat{shown, showsDate(shown)}
		}
	}
	return r.formats[id]
}

func showsDate(style excelize.Style) bool {
	if style.CustomNumFmt == nil {
		id := style.NumFmt // ECMA-376 numbers the built-in formats
		return id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 45 && id <= 47 || id >= 50 && id <= 58
	}
	parser := nfp.NumberFormatParser()
	return slices.ContainsFunc(parser.Parse(*style.CustomNumFmt), func(section nfp.Section) bool {
		return slices.ContainsFunc(section.Items, func(token nfp.Token) bool { return token.TType == nfp.TokenTypeDateTimes })
	})
}

func dateText(days float64) string {
	moment, _ := excelize.ExcelDateToTime(days, false) // it fails only below 0
	switch {
	case days < 1:
		return moment.Format(time.TimeOnly)
	case days == math.Trunc(days):
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateTime)
}
