package dataset

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Columns are guessed by their names. This file refuses those that are missing, or whose content does not fit.

var (
	// noClassFolder matches the folders of splits and shards, and those that only say what they hold.
	noClassFolder = regexp.MustCompile(`(?i)^(partial-)?(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?|images?|imgs?|\d{5})([-_ .\d].*|set)?$`)
	textFile      = regexp.MustCompile(`(?i)\.(txt|text|caption|json|md)$`)
)

// noColumn words the lack of a column.
func noColumn(t *table.Table, fields []table.Field, which, wayOut string) error {
	if lacksHeader(t) {
		return fmt.Errorf("%s seems to have no header, since it begins with %s; give its columns by position from 1, as in --image-column 2 --text-column 3 --class-column 4",
			t.Path, safe.List(t.Named()))
	}
	among := safe.List(t.Named())
	var dotted []string
	for _, field := range fields {
		if !slices.Contains(t.Columns, field.Name) && len(dotted) < 40 {
			dotted = append(dotted, safe.Line(clipped(field.Name)))
		}
	}
	if dotted != nil {
		among += " (and within them " + strings.Join(dotted, ", ") + ")"
	}
	return fmt.Errorf("%s: no %s among %s; %s", t.Path, which, among, wayOut)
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

// lacking words the lack of all the roles' columns at once.
func lacking(t *table.Table, roles []string) error {
	fields := t.Fields()
	var flags []string
	for _, role := range roles {
		flags = append(flags, flagFor(role, fields))
	}
	wayOut := "name " + [2]string{"it", "them"}[min(1, len(roles)-1)] + " with " + strings.Join(flags, " and ")
	if slices.Contains(roles, "class") {
		wayOut += ", or give all of a file's rows one class as CLASS=FILE"
	}
	return noColumn(t, fields, strings.Replace(strings.Join(roles, " or "), "text", "caption", 1)+" column", wayOut)
}

// looksLike says whether a cell could play a role. Nothing in its cell marks a class.
var looksLike = map[string]func(cell string) bool{
	"image": func(cell string) bool { return table.HasImageEnding(cellText(cell)) || isInline(cell) },
	"text": func(cell string) bool {
		return strings.Count(cell, " ") > 1 && !table.HasImageEnding(cell) && !table.ParseNested(cell).Exists()
	},
	"class": func(string) bool { return false },
}

// flagFor gives a role's flag, with the field whose cells look most like it.
func flagFor(role string, fields []table.Field) string {
	flag := "--" + role + "-column"
	if name := fittest(fields, looksLike[role]); name != "" {
		return flag + " (perhaps " + safe.Shell(name) + ")"
	}
	return flag
}

// fittest names the field with the most different cells that fit, if it has several.
func fittest(fields []table.Field, fits func(cell string) bool) (name string) {
	most := 1
	for _, field := range fields {
		cells := slices.Compact(slices.Sorted(slices.Values(field.Cells)))
		if n := len(slices.DeleteFunc(cells, func(cell string) bool { return !fits(cell) })); n > most {
			name, most = field.Name, n
		}
	}
	return name
}

// checkClassCell refuses a list of several labels, or an object. Either would make a class of each way to write it.
func (m *manifest) checkClassCell(row table.Row) error {
	if m.class == absent || row.Fault != "" {
		return nil
	}
	if value := row.Nested(m.class); value.IsObject() || len(value.Array()) > 1 {
		return fmt.Errorf("%s line %d: the column %s holds lists or objects, such as %s, and a row can have only one class; name one item or field, as in --class-column %s",
			m.Path, row.Line, safe.Short(m.Name(m.class)), safe.Short(value.Raw), safe.Shell(m.Name(m.class)+"."+cmp.Or(value.Get("@keys.0").Str, "0")))
	}
	return nil
}

// checkCaptions refuses a column that holds no captions. Of one that the user has named, only file names are refused.
func (m *manifest) checkCaptions(samples []Sample, named bool) error {
	// With fewer rows than this for each caption, they could be repeats.
	const rowsForEach = 4
	classOf, classes := map[string]string{}, map[string]bool{}
	files, pictures, nested, spellsClass := 0, 0, 0, true
	step := 1 + len(samples)/5000
	seen := (len(samples) + step - 1) / step
	for i := 0; i < len(samples); i += step {
		s := &samples[i]
		class, met := classOf[s.Text]
		spellsClass = spellsClass && (!met || class == s.Class)
		classOf[s.Text], classes[s.Class] = s.Class, true
		switch {
		case textFile.MatchString(s.Text):
			files++
		case table.HasImageEnding(s.Text):
			pictures++
		case table.ParseNested(s.Text).Exists():
			nested++
		}
	}
	few := seen >= rowsForEach*max(2, len(classOf))
	var holds string
	switch {
	case 2*files > seen, 2*pictures > seen && !named:
		holds = "file names; put the texts themselves into the manifest, or"
	case named:
		return nil
	case 2*nested > seen:
		holds = "lists or objects;"
	case len(classOf) == 1:
		// Where the column is plainly meant and there is no other, the warning of repeats says enough.
		plainly := slices.Contains([]string{"text", "caption"}, table.Key(m.Name(m.text)))
		if !few || plainly && fittest(m.Fields(), looksLike["text"]) == "" {
			return nil
		}
		holds = "the same text in every row;"
	case few && spellsClass && len(classOf) <= 2*len(classes):
		holds = "only names for the classes;"
	default:
		return nil
	}
	return fmt.Errorf("%s: the column %s, as in %s, holds %s name the captions with %s",
		m.Path, safe.Short(m.Name(m.text)), safe.Short(samples[0].Text), holds, flagFor("text", m.Fields()))
}
