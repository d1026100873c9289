package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
)

// transposed makes an object for each row of a file that has a field for each column. It holds them all in memory.
func (d *document) transposed() (records, error) {
	columns, err := d.entries()
	var rows [][]byte
	places := map[string]int{} // by the row's number or key
	for err == nil {
		var column record
		if column, err = columns(); err != nil {
			break
		}
		name, _ := json.Marshal(column.key)
		gjson.ParseBytes(column.value).ForEach(func(key, value gjson.Result) bool {
			at, seen := places[key.String()]
			if !seen {
				at = len(rows)
				places[key.String()] = at
				rows = append(rows, nil)
			}
			rows[at] = fmt.Appendf(rows[at], ", %s: %s", name, value.Raw)
			return true
		})
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	line := 0
	return func() (record, error) {
		if line == len(rows) {
			return record{}, io.EOF
		}
		line++
		return record{value: fmt.Appendf(nil, "{%s}", rows[line-1][len(", "):]), line: line}, nil
	}, nil
}
