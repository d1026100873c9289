package table

import (
	"fmt"
	"io"
)

// CopyWithNumbers copies the whole table with a further column, which holds one number for each row.
// In a format that has types, these are numbers and not text.
func (t *Table) CopyWithNumbers(w io.Writer, column string, numbers []float64) error {
	c := t.changeOf([]string{column})
	c.numbers = true
	out, err := t.rewrite(w, c)
	if err != nil {
		return err
	}
	rows := 0
	err = t.Each(func(row Row) error {
		rows++
		if rows > len(numbers) {
			return nil
		}
		return out.Put(row, Number(numbers[rows-1]))
	})
	if err == nil && rows != len(numbers) {
		err = fmt.Errorf("%d rows were written and %d read back, so they cannot be given the column %s; save the manifest as CSV", len(numbers), rows, column)
	}
	if err != nil {
		return err
	}
	return out.Close()
}
