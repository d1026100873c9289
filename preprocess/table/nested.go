package table

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/tidwall/gjson"
)

// A dotted name, such as data.caption or labels.0, reaches into a cell that holds an object or a list. Every format's
// nested values are turned into JSON, so that one library finds its way in all of them.

// dotted is such a name, as its column and a path within that.
type dotted struct {
	name   string
	column int
	path   string
}

func (d dotted) value(row Row) gjson.Result { return row.Nested(d.column).Get(d.path) }

func (d dotted) cell(row Row) string {
	if value := d.value(row); value.Exists() {
		return cellText([]byte(value.Raw))
	}
	return ""
}

// Nested gives the list or object in a cell. It does not exist if the cell holds anything else.
func (r Row) Nested(column int) gjson.Result {
	if raw := r.nested[column]; raw != nil {
		return gjson.ParseBytes(raw)
	}
	if batch := r.inBatch.batch; batch != nil && column < int(batch.NumCols()) {
		if _, nested := batch.Column(column).DataType().(arrow.NestedType); nested {
			raw, _ := json.Marshal(batch.Column(column).GetOneForMarshal(r.inBatch.index)) // it fails only for NaN
			return ParseNested(string(raw))
		}
	}
	if column >= len(r.Cells) {
		return gjson.Result{}
	}
	return ParseNested(Trim(r.Cells[column]))
}

// holdsNested finds the Arrow structs that have no text as cells.
func (r Row) holdsNested() bool {
	for column := range r.Cells {
		if r.Nested(column).IsObject() {
			return true
		}
	}
	return false
}

func (t *Table) reachesInto(column int) bool {
	return slices.ContainsFunc(t.reached, func(d dotted) bool { return d.column == column })
}

// Reach gives the rows a further cell for a dotted name, and returns its place. That is -1 if a column has the very
// name, or if none of the first rows has such a field.
func (t *Table) Reach(name string) int {
	for at := range len(name) {
		if name[at] != '.' || slices.Contains(t.Columns, name) {
			continue
		}
		column, _ := t.Find(name[:at])
		d := dotted{name, column, escaped(name[at+1:])}
		if column >= 0 && slices.ContainsFunc(t.Sample(), func(row Row) bool { return d.value(row).Exists() }) {
			t.reached = append(t.reached, d)
			return len(t.Columns) + len(t.reached) - 1
		}
	}
	return -1
}

// escaped leaves no character but the dot a meaning of its own.
func escaped(path string) string { return strings.ReplaceAll(gjson.Escape(path), `\.`, ".") }

// Name is that of the column, or the dotted name, at a place in the rows' cells.
func (t *Table) Name(place int) string {
	if place < len(t.Columns) {
		return t.Columns[place]
	}
	return t.reached[place-len(t.Columns)].name
}

// Field is a column or a dotted name, with its cells in the first rows.
type Field struct {
	Name  string
	Cells []string
}

// Fields lists all that a user could name. Of each list it takes the first few items.
func (t *Table) Fields() (fields []Field) {
	const items = 3
	places := map[string]int{}
	add := func(name, cell string) {
		if _, seen := places[name]; !seen {
			places[name] = len(fields)
			fields = append(fields, Field{Name: name})
		}
		fields[places[name]].Cells = append(fields[places[name]].Cells, Trim(cell))
	}
	var descend func(name string, value gjson.Result)
	descend = func(name string, value gjson.Result) {
		n := 0
		value.ForEach(func(key, inner gjson.Result) bool {
			step := key.Str
			if value.IsArray() {
				step = strconv.Itoa(n)
			}
			if inner.Type == gjson.JSON {
				descend(name+"."+step, inner)
			} else {
				add(name+"."+step, cellText([]byte(inner.Raw)))
			}
			n++
			return len(fields) < maxColumns && (n < items || value.IsObject())
		})
	}
	for _, name := range t.Named() {
		add(name, "")
	}
	for _, row := range t.Sample() {
		for column, cell := range row.Cells {
			if t.Columns[column] != "" {
				add(t.Columns[column], cell)
				descend(t.Columns[column], row.Nested(column))
			}
		}
	}
	return fields
}
