package dataset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// convention settles the labels whose meaning depends on the others in the data. It is known only once all manifests
// have been read, so the few data sets that need one are read twice.
type convention struct {
	signed   bool // -1 and 1 are the two classes, and -1 is no mark for an unlabelled row
	booleans bool // true and false stand beside 1 and 0, and mean the same
}

// unlabelledMarks are what data sets write for a row that has no label. Hugging Face's test splits have -1.
var unlabelledMarks = []string{"-1", "-", "?"}

var booleanNumbers = map[string]string{"true": "1", "false": "0"}

var (
	spreadsheetError = regexp.MustCompile(`^#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)$`)
	typedNumber      = regexp.MustCompile(`^-?\d+([.,]0+)?$`)
	savedByNumPy     = regexp.MustCompile(`^(-?\d)(\.0+)?e\+00$`)
)

// canonical makes one class of "Fake", " fake " and "FAKE", and one of "1", "1.0" and "1e+00".
func canonical(class string) string {
	class = strings.Join(strings.Fields(strings.ToLower(table.Trim(class))), " ")
	// Word processors and East Asian keyboards have minus signs and digits of their own.
	if number := width.Narrow.String(strings.ReplaceAll(class, "\u2212", "-")); number != class && typedNumber.MatchString(number) {
		class = number
	}
	return table.Whole(savedByNumPy.ReplaceAllString(class, "$1"))
}

// conventionOf looks at the labels that were met, with the class that each would be.
func conventionOf(labels map[string]string) (c convention) {
	has := func(values ...string) bool {
		return slices.ContainsFunc(values, func(value string) bool { return labels[value] != "" })
	}
	only := func(values ...string) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(labels)), func(label string) bool {
			return !slices.Contains(values, label) && !slices.Contains(unlabelledMarks, label)
		})
	}
	// Where the numbers have names, as "fake" for 1, a number without one is no class.
	unnamedOne := labels["1"] == "1" || has("+1")
	c.signed = has("-1") && unnamedOne && only("1", "+1")
	// Beside other classes, "true" may be the name of one of them and have nothing to do with 1.
	allFour := has("0") && has("1") && has("true") && has("false")
	c.booleans = has("0", "1") && has("true", "false") && (allFour || only("0", "1", "true", "false"))
	return c
}

// spelled gives the one spelling of a label under the convention.
func (c convention) spelled(label string) string {
	if number, ok := booleanNumbers[label]; ok && c.booleans {
		return number
	}
	return label
}

func (c convention) isMark(label string) bool {
	return slices.Contains(unlabelledMarks, label) && (label != "-1" || !c.signed)
}

// classOf gives a cell's label and its class. Both are empty if the cell says that the row has none.
func (r *reader) classOf(cell string, l layout) (label, class string) {
	label = canonical(cell)
	named := slices.ContainsFunc(r.options.Classes, func(wanted string) bool { return canonical(wanted) == label })
	// As a class, "None" may well mean "no manipulation".
	missing := table.Missing(cell) && cell != "None" || spreadsheetError.MatchString(cell)
	if missing && !named || label == "" {
		return "", ""
	}
	class = l.className(r.convention.spelled(label))
	if len(r.labels) <= maxClasses {
		r.labels[label] = class
	}
	// With --classes a mark is like any other label: kept if it is named, and else left out by the user's choice.
	if r.convention.isMark(label) && len(r.options.Classes) == 0 {
		return "", ""
	}
	return label, class
}

// chosen applies --classes, which may give a class by its name or as the file writes it.
func (r *reader) chosen(label, class string) bool {
	keep := len(r.options.Classes) == 0
	for _, wanted := range r.options.Classes {
		if c := canonical(wanted); r.convention.spelled(c) == r.convention.spelled(label) || c == class {
			keep = true
			r.matched[wanted] = true
		}
	}
	return keep
}

func (r *reader) checkClasses() error {
	var classes []string
	for _, source := range r.Sources {
		classes = slices.AppendSeq(classes, maps.Values(source.Classes))
	}
	slices.Sort(classes)
	for _, wanted := range r.options.Classes {
		if !r.matched[wanted] {
			return fmt.Errorf("%s: no class %q among %s; check --classes", r.Sources[0].Path, wanted, safe.List(slices.Compact(classes)))
		}
	}
	return nil
}

// noteLabels warns of each value that was taken to mean something else than it says.
func (r *reader) noteLabels() {
	if r.convention.booleans {
		r.notes = append(r.notes, "the labels mix true and false with 1 and 0, so true is read as 1 and false as 0")
	}
	for _, value := range slices.Sorted(maps.Keys(r.noClasses)) {
		r.notes = append(r.notes, fmt.Sprintf("%d rows have the class %s, which is taken to mean that they have none; if it is a class, name it beside the others in --classes",
			r.noClasses[value], safe.Short(value)))
	}
	for _, value := range slices.Sorted(maps.Keys(r.noCaptions)) {
		r.notes = append(r.notes, fmt.Sprintf("%d rows have the caption %s, which is taken to mean that they have none", r.noCaptions[value], safe.Short(value)))
	}
}
