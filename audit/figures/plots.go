package figures

import (
	"bytes"

	"gonum.org/v1/plot/vg"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// ColumnWidth is the width of a column in most two-column papers.
const ColumnWidth = 3.25 * vg.Inch

// Run is a run, with the name that figures give it. The name is drawn only where there are several runs.
type Run struct {
	Name string
	*run.Run
}

// Figure is a drawing, and the numbers that it shows.
type Figure struct {
	Name string // of its files

	width  vg.Length
	blocks []block // from top to bottom
	header []string
	rows   [][]string
}

// CSV gives the figure's numbers.
func (f *Figure) CSV() ([]byte, error) {
	var out bytes.Buffer
	err := table.WriteCSV(&out, f.header, len(f.rows), func(i int) []string { return f.rows[i] })
	return out.Bytes(), err
}
