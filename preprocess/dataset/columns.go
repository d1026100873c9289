package dataset

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/preprocess/table"
)

const absent = -1

// layout says which of a table's columns play which role.
type layout struct {
	benchmark
	id, image, text, class, group int
	by                            []int
	names                         map[string]string // of the class column's values
	given                         string            // the class of all rows, in place of a column
	lacks                         []string          // the roles that no column plays, of "image", "text" and "class"
}

// newLayout finds the columns of a table. class, unless empty, is that of all its rows.
func newLayout(t *table.Table, o Options, class string) (layout, error) {
	l := layout{benchmark: recognise(t.Columns, t.Family), given: class}
	var failure error
	find := func(flag, chosen string, candidates []string) int {
		if place := t.Reach(chosen); place != absent {
			return place
		}
		if chosen != "" {
			candidates = []string{chosen}
		}
		column, err := t.Find(candidates...)
		if err == nil && column == absent && position(chosen) < len(t.Columns) {
			column = position(chosen)
		}
		if err == nil && column == absent && chosen != "" {
			err = noColumn(t, t.Fields(), "column "+strconv.Quote(chosen), "check "+flag)
		}
		if failure == nil {
			failure = err
		}
		return column
	}

	l.id = absent
	if o.IDColumn != "none" && (o.IDColumn != "" || !l.noID) {
		l.id = find("--id-column", cmp.Or(o.IDColumn, t.KeyColumn), l.benchmark.id)
	}
	l.image = find("--image-column", o.ImageColumn, l.benchmark.image)
	l.text = find("--text-column", o.TextColumn, slices.Concat(l.benchmark.text, onlyText(t.Columns)))
	l.class = absent
	if l.given == "" {
		l.class = find("--class-column", o.ClassColumn, l.benchmark.class)
	}
	if l.class == absent && l.given == "" {
		l.given = l.classOfFile(t.Path)
	}
	l.group = find("--group-column", o.GroupColumn, nil)
	for _, name := range o.By {
		l.by = append(l.by, find("--by", name, nil))
	}
	for i, missing := range []bool{l.image == absent, l.text == absent, l.class == absent && l.given == ""} {
		if missing {
			l.lacks = append(l.lacks, roles[1+i])
		}
	}
	if l.class != absent {
		l.names = l.classNames(t, o)
	}
	if failure == nil && l.text != absent && (l.text == l.class || l.text == l.image) {
		failure = errors.New(t.Path + ": the caption column is also the class or image column; check the column flags")
	}
	return l, failure
}

// position gives the column that a flag's value counts to from 1, or absent if it is no such number.
func position(chosen string) int {
	n, err := strconv.Atoi(chosen)
	if err != nil || n < 1 {
		return absent
	}
	return n - 1
}

// onlyText finds a column such as orig_text or image_caption, if there is just one.
func onlyText(columns []string) []string {
	found := slices.DeleteFunc(slices.Clone(columns), func(column string) bool {
		words := strings.FieldsFunc(strings.ToLower(column), func(r rune) bool { return strings.ContainsRune("_- .", r) })
		return len(words) == 0 || !slices.Contains([]string{"text", "caption"}, words[len(words)-1])
	})
	if len(found) != 1 {
		return nil
	}
	return found
}

func (l layout) classNames(t *table.Table, o Options) map[string]string {
	names := map[string]string{}
	for number, name := range t.Names[l.class] {
		names[strconv.Itoa(number)] = canonical(name)
	}
	for column, known := range l.classes {
		// Whoever names a column of fine classes wants them, and not all but one rolled into "fake".
		if table.Key(column) == table.Key(t.Name(l.class)) && (o.ClassColumn == "" || known["*"] == "") && len(names) == 0 {
			return known
		}
	}
	return names
}

func (l layout) className(value string) string {
	if name, ok := l.names[value]; ok {
		return name
	}
	if slices.Contains(unlabelledMarks, value) {
		return value
	}
	return cmp.Or(l.names["*"], value)
}

func (l layout) describe(t *table.Table) map[string]string {
	chosen := map[string]string{}
	for role, column := range map[string]int{"id": l.id, "image": l.image, "text": l.text, "class": l.class, "group": l.group} {
		if column != absent {
			chosen[role] = t.Name(column)
		}
	}
	return chosen
}
