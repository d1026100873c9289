package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// jsonFilter does, before encoding/json sees a byte, the two things that it cannot. It enforces the limits before
// memory is allocated. And it makes JSON of the NaN and Infinity that Python's json.dump writes, as it does for every
// empty cell of a manifest that has been through pandas.
type jsonFilter struct {
	line, depth       int
	inString, escaped bool
	size              int    // bytes since the current row began
	word              string // as much of a NaN or an Infinity as has been read
}

func (f *jsonFilter) apply(out, in []byte) ([]byte, error) {
	for _, c := range in {
		f.size++
		if f.size > maxLine {
			return out, fmt.Errorf("line %d holds a value longer than the limit of %d MiB; check that this is a table", f.line, maxLine>>20)
		}
		if f.word != "" || !f.inString && (c == 'N' || c == 'I') {
			f.word += string(c)
			switch {
			case f.word == "NaN":
				out = append(out, "null"...)
				f.word = ""
			case f.word == "Infinity":
				out = append(out, "1e999"...)
				f.word = ""
			case len(f.word) == len("Infinity"):
				out = append(out, f.word...)
				f.word = "" // for the decoder to refuse
			}
			continue
		}
		out = append(out, c)
		switch {
		case c == '\n':
			f.line++
		case f.escaped:
			f.escaped = false
		case f.inString:
			f.inString = c != '"'
			f.escaped = c == '\\'
		case c == '"':
			f.inString = true
		case c == '{', c == '[':
			f.depth++
			if f.depth > maxDepth {
				return out, fmt.Errorf("line %d nests deeper than the limit of %d levels; check that this is a table", f.line, maxDepth)
			}
		case c == '}', c == ']':
			f.depth--
		case c == ',' && f.depth <= 2:
			f.size = 0
		}
	}
	return out, nil
}

// document streams one JSON value of any size through encoding/json, and turns that one's offsets into line numbers.
// MMFakeBench and DGM4 are each one list of objects, and NewsCLIPpings keeps its list in a field.
type document struct {
	*json.Decoder
	source  io.Reader
	filter  jsonFilter
	pending []byte
	err     error
	served  int64   // bytes handed to the decoder
	breaks  []int64 // offsets of the line ends that have been read and not yet counted
	line    int
}

func newDocument(r io.Reader) *document {
	d := &document{source: r, filter: jsonFilter{line: 1}, line: 1}
	d.Decoder = json.NewDecoder(d)
	return d
}

func (d *document) Read(p []byte) (int, error) {
	if len(d.pending) == 0 && d.err == nil {
		n, readErr := d.source.Read(p)
		d.pending, d.err = d.filter.apply(nil, p[:n])
		if d.err == nil {
			d.err = readErr
		}
	}
	if len(d.pending) == 0 {
		return 0, d.err
	}
	n := copy(p, d.pending)
	for i, c := range p[:n] {
		if c == '\n' {
			d.breaks = append(d.breaks, d.served+int64(i))
		}
	}
	d.pending = d.pending[n:]
	d.served += int64(n)
	return n, nil
}

func (d *document) lineAt(offset int64) int {
	for len(d.breaks) > 0 && d.breaks[0] < offset {
		d.breaks = d.breaks[1:]
		d.line++
	}
	return d.line
}

func (d *document) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Errorf(asCause(err), "the JSON breaks off at line %d; download or save it again", d.lineAt(d.served))
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("the JSON is not valid at or after line %d (%w); mend it there", d.lineAt(d.InputOffset()+2), err)
	}
	return err
}

// element returns the next value of the list or object that is open, or io.EOF at its end.
func (d *document) element() (record, error) {
	if !d.More() {
		if _, err := d.Token(); err != nil {
			return record{}, d.explain(err)
		}
		return record{}, io.EOF
	}
	return d.value()
}

func (d *document) value() (record, error) {
	var value json.RawMessage
	if err := d.Decode(&value); err != nil {
		return record{}, d.explain(err)
	}
	return record{value: value, line: d.lineAt(d.InputOffset() - int64(len(value)))}, nil
}

// fields walks the outermost object. It calls visit with each field's first token, until visit returns true. If that
// token opens a list, visit must stop or read the list to its end.
func (d *document) fields(visit func(key string, start json.Token) (stop bool, err error)) error {
	if _, err := d.Token(); err != nil {
		return d.explain(err)
	}
	for d.More() {
		name, err := d.Token()
		if err != nil {
			return d.explain(err)
		}
		key, _ := name.(string)
		start, err := d.Token()
		if err != nil {
			return d.explain(err)
		}
		if stop, err := visit(key, start); stop || err != nil {
			return err
		}
		if start == json.Delim('{') {
			if err := d.skipObject(); err != nil {
				return err
			}
		}
	}
	if _, err := d.element(); !errors.Is(err, io.EOF) {
		return err
	}
	return d.end()
}

// skipObject passes over the rest of an object that is open, which may be too large to hold.
func (d *document) skipObject() error {
	for depth := 1; depth > 0; {
		token, err := d.Token()
		if err != nil {
			return d.explain(err)
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
	}
	d.lineAt(d.InputOffset()) // so that line ends do not pile up
	return nil
}

// end makes sure that no rows are lost behind the value that was read.
func (d *document) end() error {
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return fault.Errorf(err, "the JSON goes on after its end at line %d; save one list of objects, or one object on each line", d.lineAt(d.InputOffset()))
	}
	return nil
}

// outline says what the fields of the outermost object are.
type outline struct {
	fields, objects, arrays int
	known                   int          // fields whose names the caller could use for columns
	lengths                 map[int]bool // of the arrays
	lists                   []string     // the names of the arrays that hold objects
}

// isByColumn knows lists of one length, and the objects by row number that pandas writes unless it is told otherwise.
func (o outline) isByColumn() bool {
	return o.fields > 1 && o.arrays == o.fields && len(o.lengths) == 1 && len(o.lists) < o.fields || o.objects == o.fields && o.known > 1
}

func (d *document) outline(hints Hints) (o outline, err error) {
	o.lengths = map[int]bool{}
	err = d.fields(func(key string, start json.Token) (bool, error) {
		o.fields++
		if hints.knows(key) {
			o.known++
		}
		if start == json.Delim('{') {
			o.objects++
		}
		if start != json.Delim('[') {
			return false, nil
		}
		o.arrays++
		for length := 0; ; length++ {
			r, err := d.element()
			if errors.Is(err, io.EOF) {
				o.lengths[length] = true
				return false, nil
			}
			if err != nil {
				return false, err
			}
			if length == 0 && r.value[0] == '{' {
				o.lists = append(o.lists, key)
			}
		}
	})
	return o, err
}

// list opens the named field of the outermost object or, without a name, the outermost list.
func (d *document) list(field *string) (records, error) {
	if field != nil {
		return d.element, d.fields(func(key string, start json.Token) (bool, error) {
			var err error
			isList := start == json.Delim('[')
			for isList && key != *field && err == nil {
				_, err = d.element()
			}
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return isList && key == *field, err
		})
	}
	_, err := d.Token()
	return func() (record, error) {
		r, err := d.element()
		if errors.Is(err, io.EOF) {
			if err := d.end(); err != nil {
				return record{}, err
			}
		}
		return r, err
	}, err
}

// entries opens the outermost object, each of whose fields is a row.
func (d *document) entries() (records, error) {
	_, err := d.Token()
	return func() (record, error) {
		if !d.More() {
			return d.element()
		}
		name, err := d.Token()
		if err != nil {
			return record{}, d.explain(err)
		}
		r, err := d.value()
		r.key, _ = name.(string)
		return r, err
	}, err
}
