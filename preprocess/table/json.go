package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

var errNoRecords = errors.New(`the JSON holds no list of objects; save it with an object for each row, as pandas does with orient="records"`)

// record is a JSON value that should be a row.
type record struct {
	value []byte
	line  int    // on which it starts
	key   string // in an object that is keyed by id
}

// records yields a file's records, and then io.EOF.
type records func() (record, error)

func (t *Table) startJSON(text input, hints Hints) error {
	open, keyed, err := t.findRecords(text.open, hints)
	if err != nil {
		return err
	}
	next, err := open()
	if err != nil {
		return err
	}
	var fields fieldSet
	for range columnWindow {
		r, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		fields.add(keys(r.value)...)
	}
	if len(fields.names) == 0 {
		return errNoRecords
	}
	if next, err = open(); err != nil {
		return err
	}
	t.next = func() (Row, error) {
		r, err := next()
		if err != nil {
			return Row{}, err
		}
		row := Row{Line: r.line, Cells: make([]string, len(fields.names)), object: r.value, key: r.key}
		fields.fill(&row, r.value)
		if keyed {
			row.Cells = append(row.Cells, r.key)
		}
		return row, nil
	}
	if keyed {
		return t.setKeyedColumns(fields.names)
	}
	return t.setColumns(fields.names)
}

// findRecords tells apart JSON Lines, a list of objects, an object that has such a list in a field, an object that
// has a field for each column, and one that is keyed by id.
func (t *Table) findRecords(text func() io.Reader, hints Hints) (open func() (records, error), keyed bool, err error) {
	t.Format = "JSON"
	t.Family = "JSON"
	t.rewrite = rewriteJSON("[\n", ",\n", "\n]\n", false)
	first := newDocument(text())
	if start, err := first.Token(); err == nil && start == json.Delim('[') {
		return func() (records, error) { return newDocument(text()).list(nil) }, false, nil
	}
	asLines := func() (records, error) {
		t.Format = "JSON Lines"
		t.Family = "JSON Lines"
		t.rewrite = rewriteJSON("", "\n", "\n", false)
		return jsonLines(text()), nil
	}
	leading := jsonLines(text())
	one, _ := leading()
	two, _ := leading()
	if bytes.HasPrefix(two.value, []byte("{")) && (json.Valid(one.value) || json.Valid(two.value)) {
		return asLines, false, nil
	}
	outer, err := newDocument(text()).outline(hints)
	switch {
	case err != nil:
		return nil, false, err
	case outer.isByColumn():
		t.Format = "JSON by column"
		return func() (records, error) { return newDocument(text()).transposed() }, false, nil
	case json.Valid(one.value) && Ending(t.Path) == ".jsonl" && (len(outer.lists) == 0 || outer.known > 1): // one row, with nested fields
		return asLines, false, nil
	case len(outer.lists) == 1:
		name, _ := json.Marshal(outer.lists[0])
		t.rewrite = rewriteJSON("{"+string(name)+": [\n", ",\n", "\n]}\n", false)
		return func() (records, error) { return newDocument(text()).list(&outer.lists[0]) }, false, nil
	case len(outer.lists) > 1:
		return nil, false, fmt.Errorf("the JSON holds several lists of objects (%s); save the one that you mean as a file of its own", safe.List(outer.lists))
	case json.Valid(one.value) && !bytes.Contains(one.value[1:], []byte("{")):
		return asLines, false, nil
	case 2*outer.objects > outer.fields:
		t.Format = "JSON keyed by id"
		t.Family = t.Format
		t.rewrite = rewriteJSON("{\n", ",\n", "\n}\n", true)
		return func() (records, error) { return newDocument(text()).entries() }, true, nil
	}
	return nil, false, errNoRecords
}

func jsonLines(r io.Reader) records {
	in := newLines(r)
	return func() (record, error) {
		for {
			line, err := in.peek(0)
			if err != nil {
				return record{}, err
			}
			in.drop(1)
			line = Trim(line)
			if line == "" {
				continue
			}
			filter := jsonFilter{line: in.number}
			value, err := filter.apply(nil, []byte(line))
			return record{value: value, line: in.number}, err
		}
	}
}
