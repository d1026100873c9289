package table

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// columnWindow is how many objects are looked at for their keys, which become the columns.
const columnWindow = 1000

// fieldSet makes columns of the fields of JSON objects, in the order in which they are met.
type fieldSet struct {
	names  []string
	places map[string]int
}

func (f *fieldSet) add(keys ...string) {
	if f.places == nil {
		f.places = map[string]int{}
	}
	for _, key := range keys {
		if _, seen := f.places[key]; !seen {
			f.places[key] = len(f.names)
			f.names = append(f.names, Trim(key))
		}
	}
}

// fill puts an object's fields into a row's cells, or gives the row a fault.
func (f *fieldSet) fill(row *Row, value []byte) {
	var object map[string]json.RawMessage
	switch {
	case !utf8.Valid(value):
		row.Fault = badBytes
	case json.Unmarshal(value, &object) != nil:
		row.Fault = "it is not a valid JSON object"
	}
	for key, field := range object {
		if i, ok := f.places[key]; ok {
			row.Cells[i] = cellText(field)
			if field[0] == '[' || field[0] == '{' {
				row.keepNested(i, field)
			}
		}
	}
}

func (r *Row) keepNested(column int, value []byte) {
	if r.nested == nil {
		r.nested = map[int][]byte{}
	}
	r.nested[column] = value
}

// keys lists an object's keys in the order of the file, which decoding into a map would lose.
func keys(object []byte) (all []string) {
	in := json.NewDecoder(bytes.NewReader(object))
	if start, err := in.Token(); err != nil || start != json.Delim('{') || !json.Valid(object) {
		return nil
	}
	for in.More() && len(all) <= maxColumns {
		token, _ := in.Token()
		key, _ := token.(string)
		if in.Decode(new(json.RawMessage)) != nil {
			break
		}
		all = append(all, key)
	}
	return all
}

// cellText keeps a number as it is written, so that long ids lose no digits. A list of one item stands for the item.
func cellText(value json.RawMessage) string {
	switch value[0] {
	case 'n':
		return ""
	case '"':
		var s string
		_ = json.Unmarshal(value, &s) // it has been parsed once already
		return s
	case '[':
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items)
		if len(items) == 1 {
			return cellText(items[0])
		}
		if len(items) == 0 {
			return ""
		}
	}
	return string(value)
}
