package table

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

// WriteCSV writes a header and n rows, none of whose cells a spreadsheet will run as a formula.
func WriteCSV(w io.Writer, header []string, n int, row func(i int) []string) error {
	out := csv.NewWriter(w)
	var cells []string
	put := func(values []string) error {
		cells = cells[:0]
		for _, v := range values {
			cells = append(cells, safe.Cell(v))
		}
		return out.Write(cells)
	}
	if err := put(header); err != nil {
		return err
	}
	for i := range n {
		if err := put(row(i)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Number writes a score for a CSV file, with six decimals.
func Number(v float64) string {
	if v > -5e-7 && v < 5e-7 {
		v = 0 // and not -0
	}
	return strconv.FormatFloat(v, 'f', 6, 64)
}
