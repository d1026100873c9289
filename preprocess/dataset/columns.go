package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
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
	// lacks holds an error for each role that no column plays, by "image", "text" or "class".
	lacks map[string]error
}

// newLayout finds the columns of a table. class, unless empty, is that of all its rows.
func newLayout(t *table.Table, o Options, class string) (layout, error) {
	l := layout{benchmark: recognise(t.Columns, t.Family), given: class, lacks: map[string]error{}}
	var failure error
	find := func(flag, chosen string, candidates []string) int {
		if chosen != "" {
			candidates = []string{chosen}
		}
		column, err := t.Find(candidates...)
		if err == nil && column == absent && position(chosen) < len(t.Columns) {
			column = position(chosen)
		}
		if err == nil && column == absent && chosen != "" {
			err = noColumn(t, "column "+strconv.Quote(chosen), "check "+flag)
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
	for role, column := range map[string]int{"image": l.image, "text": l.text, "class": l.class} {
		wayOut := "name it with --" + role + "-column"
		if role == "class" {
			wayOut += ", or give all of a file's rows one class as CLASS=FILE"
		}
		if column == absent && (role != "class" || l.given == "") {
			l.lacks[role] = noColumn(t, strings.Replace(role, "text", "caption", 1)+" column", wayOut)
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

// noColumn words the lack of a column.
func noColumn(t *table.Table, which, wayOut string) error {
	if lacksHeader(t) {
		return fmt.Errorf("%s seems to have no header, since it begins with %s; give its columns by position from 1, as in --image-column 2 --text-column 3 --class-column 4",
			t.Path, safe.List(t.Named()))
	}
	return fmt.Errorf("%s: no %s among %s; %s", t.Path, which, safe.List(t.Named()), wayOut)
}

// lacksHeader reports whether what was taken for the header looks like a row of data.
func lacksHeader(t *table.Table) bool {
	known := hints(Options{}).Known
	named := slices.ContainsFunc(t.Columns, func(column string) bool { return slices.Contains(known, table.Key(column)) })
	if t.Headerless || t.Family != "CSV" && t.Family != "xlsx" {
		return false
	}
	numbers := 0
	for _, column := range t.Named() {
		if table.HasImageEnding(column) || url.MatchString(column) || isInline(column) {
			return true
		}
		if _, err := strconv.ParseFloat(column, 64); err == nil {
			numbers++
		}
	}
	// Where all are numbers, they are the names that pandas gives to columns that had none.
	return !named && numbers > 0 && numbers < len(t.Named())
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
		if table.Key(column) == table.Key(t.Columns[l.class]) && (o.ClassColumn == "" || known["*"] == "") && len(names) == 0 {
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
			chosen[role] = t.Columns[column]
		}
	}
	return chosen
}
