package dataset

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// imageCell is what a row says of its image.
type imageCell struct {
	source int
	text   string
	id     string // the row's, if the cell gives URLs and the id may be the name of the downloaded file
}

var (
	url         = regexp.MustCompile(`(?i)^https?://`)
	beforeURL   = regexp.MustCompile(`(?i)[,;\s]\s*(https?://)`)
	pythonList  = regexp.MustCompile(`(?s)^[\[(]\s*b?['"].*['"],?\s*[\])]$`)
	pythonItems = regexp.MustCompile(`'[^']*'|"[^"]*"`)
)

// cellText brings an image cell into one form: paths have forward slashes, and a list that was saved as JSON or as
// Python prints it has bars between its items.
func cellText(cell string) string {
	if items, ok := listItems(cell); ok {
		cell = strings.Join(items, "|")
	}
	return strings.ReplaceAll(cell, `\`, "/")
}

func listItems(cell string) (items []string, ok bool) {
	var values []json.RawMessage
	if strings.HasPrefix(cell, "[") && json.Unmarshal([]byte(cell), &values) == nil {
		for _, value := range values {
			item := string(value)
			_ = json.Unmarshal(value, &item) // a number, or null, stays as it is written
			items = append(items, item)
		}
		return items, true
	}
	if !pythonList.MatchString(cell) {
		return nil, false
	}
	for _, quoted := range pythonItems.FindAllString(cell, -1) {
		items = append(items, strings.ReplaceAll(quoted[1:len(quoted)-1], `\\`, `\`))
	}
	return items, true
}

// imageNames splits a cell that lists several images. commas says that the benchmark is known to list them so.
func imageNames(text string, commas bool) []string {
	if url.MatchString(text) || beforeURL.MatchString(text) { // a URL may hold commas of its own
		return split(beforeURL.ReplaceAllString(text, "|$1"), "|")
	}
	if commas {
		return split(text, ",")
	}
	for _, separator := range []string{"|", "\n", "\t"} {
		if strings.Contains(text, separator) {
			return split(text, separator)
		}
	}
	// File names have these too. The end of a missing "flood, 2.jpg" must not be taken for the file 2.jpg.
	for _, separator := range []string{";", ",", " "} {
		names := split(text, separator)
		files := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !table.HasImageEnding(name) }))
		ids := files == 0 && separator != " "
		if strings.Contains(text, separator) && (files == len(names) || ids) {
			return names
		}
	}
	return split(text, "|")
}

func split(text, separator string) (names []string) {
	for name := range strings.SplitSeq(text, separator) {
		if name := table.Trim(name); !table.Missing(name) {
			names = append(names, name)
		}
	}
	return names
}

// clipped keeps a message readable when a cell is no name at all.
func clipped(text string) string {
	const longest, shown = 200, 80
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:shown], "") + "…"
}
