package predictions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// layout holds the places of a file's columns. One that it lacks has -1.
type layout struct {
	id, condition, answer int
	columns               []int // of probabilities: the samples' classes in their order, and then any others
	names                 []string
	spellings             Spellings
}

// layOut finds a column for each class, by the class's name or by what the manifest writes for it.
func layOut(t *table.Table, samples Samples) (l layout, err error) {
	l.names, l.spellings = t.Columns, samples.classSpellings()
	lacking := func(name string) error {
		return fmt.Errorf("%s: no column %s among %s; predictions need id, and either answer or p_<class> for each class", t.Path, safe.Short(name), safe.List(t.Named()))
	}
	for k, into := range []*int{&l.id, &l.condition, &l.answer} {
		if *into, err = t.Find(hints.Known[k]); err != nil {
			return l, err
		}
	}
	if l.id < 0 {
		return l, lacking("id")
	}

	absent := ""
	for class, name := range samples.Classes {
		column, err := t.Find(l.spellings.columnsOf(class, name)...)
		if err != nil {
			return l, err
		}
		if column < 0 || slices.Contains(l.columns, column) {
			absent = "p_" + name
			continue
		}
		l.columns = append(l.columns, column)
	}
	switch {
	case l.columns == nil && l.answer >= 0:
		return l, nil
	case absent != "":
		return l, lacking(absent)
	}
	for column, name := range t.Columns {
		if strings.HasPrefix(strings.ToLower(name), "p_") && !slices.Contains(l.columns, column) {
			l.columns = append(l.columns, column)
		}
	}
	return l, nil
}

// Spellings numbers the choices that a model has, by each way to write them.
type Spellings map[string]int

func (s Samples) classSpellings() Spellings {
	all := Spellings{}
	for _, source := range s.Sources {
		for value, class := range source.Classes {
			if k := slices.Index(s.Classes, class); k >= 0 {
				all[value] = k
			}
		}
	}
	for k, class := range s.Classes {
		all[class] = k
	}
	return all
}

func (s Spellings) columnsOf(class int, name string) []string {
	names := []string{"p_" + name}
	for _, spelling := range slices.Sorted(maps.Keys(s)) {
		if s[spelling] == class {
			names = append(names, "p_"+spelling)
		}
	}
	return names
}

// Find matches a whole answer. Letter case and marks count only where they tell two choices apart, and in numbers.
func (s Spellings) Find(answer string) (choice int, found bool) {
	for _, form := range []string{answer, safe.Uncell(answer), table.Whole(answer)} {
		if choice, found = s[form]; found {
			return choice, true
		}
	}
	key := table.Key(answer)
	if strings.Trim(key, "0123456789") == "" { // -1 is not 1
		return 0, false
	}
	return s.only(func(spelling string) bool { return table.Key(spelling) == key })
}

// Starting finds the one choice that a token can be the start of.
func (s Spellings) Starting(token string) (choice int, found bool) {
	key := table.Key(token)
	return s.only(func(spelling string) bool { return key != "" && strings.HasPrefix(table.Key(spelling), key) })
}

func (s Spellings) only(fits func(spelling string) bool) (choice int, found bool) {
	for spelling, k := range s {
		if !fits(spelling) {
			continue
		}
		if found && k != choice {
			return 0, false
		}
		choice, found = k, true
	}
	return choice, found
}
