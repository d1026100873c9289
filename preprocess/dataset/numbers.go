package dataset

import (
	"io"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// HasColumn tells whether a manifest, read with the given options, has a column that answers to a name.
func HasColumn(path string, o Options, column string) (bool, error) {
	t, err := table.Open(path, hints(o))
	if err != nil {
		return false, err
	}
	defer t.Close()
	at, err := t.Find(column)
	return at != absent, err
}

// AddNumbers gives a manifest that Copy has written a further column, with one number for each of its rows.
func AddNumbers(path string, o Options, column string, numbers []float64) error {
	o.Encoding = "utf-8" // whatever the original's was
	t, err := table.Open(path, hints(o))
	if err != nil {
		return err
	}
	defer t.Close()
	return disk.Write(path, func(w io.Writer) error { return t.CopyWithNumbers(w, column, numbers) })
}
