package dataset

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// imageCell is what a row says of its image.
type imageCell struct {
	source int
	text   string
	id     string // the row's, if the cell gives URLs and the id may be the name of the downloaded file
}

var (
	url       = regexp.MustCompile(`(?i)^https?://`)
	beforeURL = regexp.MustCompile(`(?i)[,;\s]\s*(https?://)`)
)

// cellText brings an image cell into one form: paths have forward slashes, and a list has bars between its items.
func cellText(cell string) string {
	if value := table.ParseNested(cell); value.Exists() {
		var items []string
		for _, item := range value.Array() {
			if item.IsObject() { // as Hugging Face has it
				item = pathOrBytes(item)
			}
			items = append(items, item.String())
		}
		cell = strings.Join(items, "|")
	}
	return strings.ReplaceAll(cell, `\`, "/")
}

func pathOrBytes(image gjson.Result) gjson.Result {
	if _, inline := inlineText(image.Get("bytes").Str); inline {
		return image.Get("bytes")
	}
	return image.Get("path")
}

// folderClass is the class that an image cell's folder gives its row, if any.
func folderClass(text string) string {
	first, _, _ := strings.Cut(text, "|")
	folder := path.Base(path.Dir(first))
	if folder == "." || noClassFolder.MatchString(folder) {
		return ""
	}
	return folder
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
