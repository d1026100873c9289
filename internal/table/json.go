package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// columnWindow is how many objects are looked at for their keys, which become the columns.
const columnWindow = 1000

var errNoRecords = errors.New(`the JSON holds no list of objects; save it with an object for each row, as pandas does with orient="records"`)

// records yields JSON values with the lines on which they start, and then io.EOF.
type records func() (value []byte, line int, err error)

func (t *Table) startJSON(text func() io.Reader) error {
	open, err := t.findRecords(text)
	if err != nil {
		return err
	}
	next, err := open()
	if err != nil {
		return err
	}
	columns := []string{}
	place := map[string]int{}
	for range columnWindow {
		value, _, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		for _, key := range keys(value) {
			if _, seen := place[key]; !seen {
				place[key] = len(columns)
				columns = append(columns, Trim(key))
			}
		}
	}
	if len(columns) == 0 {
		return errNoRecords
	}
	if next, err = open(); err != nil {
		return err
	}
	t.next = func() (Row, error) {
		value, line, err := next()
		if err != nil {
			return Row{}, err
		}
		row := Row{Line: line, Cells: make([]string, len(columns)), object: value}
		var object map[string]json.RawMessage
		switch {
		case !utf8.Valid(value):
			row.Fault = badBytes
		case json.Unmarshal(value, &object) != nil:
			row.Fault = "it is not a valid JSON object"
		}
		for key, field := range object {
			if i, ok := place[key]; ok {
				row.Cells[i] = cellText(field)
			}
		}
		return row, nil
	}
	return t.setColumns(columns)
}

// findRecords tells JSON Lines from a list of objects, which may itself be a field of the file's one object.
func (t *Table) findRecords(text func() io.Reader) (func() (records, error), error) {
	t.Format = "JSON"
	t.Family = "JSON"
	t.rewrite = rewriteJSON("[\n", ",\n", "\n]\n")
	first := newDocument(text())
	if start, err := first.Token(); err == nil && start == json.Delim('[') {
		return func() (records, error) { return newDocument(text()).list(nil) }, nil
	}
	asLines := func() (records, error) {
		t.Format = "JSON Lines"
		t.Family = "JSON Lines"
		t.rewrite = rewriteJSON("", "\n", "\n")
		return jsonLines(text()), nil
	}
	leading := jsonLines(text())
	one, _, _ := leading()
	two, _, _ := leading()
	if bytes.HasPrefix(two, []byte("{")) && (json.Valid(one) || json.Valid(two)) {
		return asLines, nil
	}
	lists, err := newDocument(text()).lists()
	switch {
	case err != nil:
		return nil, err
	case len(lists) == 1:
		name, _ := json.Marshal(lists[0])
		t.rewrite = rewriteJSON("{"+string(name)+": [\n", ",\n", "\n]}\n")
		return func() (records, error) { return newDocument(text()).list(&lists[0]) }, nil
	case len(lists) > 1:
		return nil, fmt.Errorf("the JSON holds several lists of objects (%q); save the one that you mean as a file of its own", lists)
	case json.Valid(one) && !bytes.Contains(one[1:], []byte("{")):
		return asLines, nil
	}
	return nil, errNoRecords
}

func jsonLines(r io.Reader) records {
	in := newLines(r)
	return func() ([]byte, int, error) {
		for {
			line, err := in.peek(0)
			if err != nil {
				return nil, 0, err
			}
			in.drop(1)
			line = Trim(line)
			if line == "" {
				continue
			}
			filter := jsonFilter{line: in.number}
			value, err := filter.apply(nil, []byte(line))
			return value, in.number, err
		}
	}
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
