package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/table"
)

const absent = -1

// layout says which of a table's columns play which role.
type layout struct {
	benchmark
	id, image, text, class, group int
	by                            []int
	names                         map[string]string // of the class column's values
	// lacks holds an error for each role that no column plays, by "image", "text" or "class".
	lacks map[string]error
}

func newLayout(t *table.Table, o Options) (layout, error) {
	l := layout{benchmark: recognise(t.Columns), lacks: map[string]error{}}
	var failure error
	find := func(flag, chosen string, candidates []string) int {
		if chosen != "" {
			candidates = []string{chosen}
		}
		column, err := t.Find(candidates...)
		if err == nil && column == absent && chosen != "" {
			err = fmt.Errorf("%s: no column %q among %s; check %s", t.Path, chosen, safe.List(t.Named()), flag)
		}
		if failure == nil {
			failure = err
		}
		return column
	}

	l.id = absent
	if o.IDColumn != "none" && (o.IDColumn != "" || !l.noID) {
		l.id = find("--id-column", o.IDColumn, l.benchmark.id)
	}
	l.image = find("--image-column", o.ImageColumn, l.benchmark.image)
	l.text = find("--text-column", o.TextColumn, slices.Concat(l.benchmark.text, onlyText(t.Columns)))
	l.class = find("--class-column", o.ClassColumn, l.benchmark.class)
	l.group = find("--group-column", o.GroupColumn, nil)
	for _, name := range o.By {
		l.by = append(l.by, find("--by", name, nil))
	}
	for role, column := range map[string]int{"image": l.image, "text": l.text, "class": l.class} {
		if column == absent {
			l.lacks[role] = fmt.Errorf("%s: no %s column among %s; name it with --%s-column",
				t.Path, strings.Replace(role, "text", "caption", 1), safe.List(t.Named()), role)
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

// canonical makes one class of "Fake", " fake " and "FAKE", and one of "1" and "1.0".
func canonical(class string) string {
	return table.Whole(strings.Join(strings.Fields(strings.ToLower(table.Trim(class))), " "))
}

func (l layout) className(value string) string {
	for _, key := range []string{value, "*"} {
		if name, ok := l.names[key]; ok {
			return name
		}
	}
	return value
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
