package dataset

import (
	"fmt"
	neturl "net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Some cells say where an image once was: on the web, or on another machine. Only the end of such a name is of use
// here, and ends are not unique. So a file is taken only if no other name in the manifest has as good a claim to it.

var foreignPath = regexp.MustCompile(`(?i)^(/|~/|[a-z]:/|file:/)`)

// claims is what all the URLs and foreign paths of a manifest say, in lower case.
type claims struct {
	byStem  map[string][]string // a few different names for each
	folders map[string]bool     // of the foreign paths
}

// rivals bounds the names kept for one stem. Thousands of URLs may all end in image.jpg.
const rivals = 64

func claimsOf(cells []string, commas bool) claims {
	c := claims{map[string][]string{}, map[string]bool{}}
	for _, cell := range cells {
		for _, name := range imageNames(cell, commas) {
			name = strings.ToLower(name)
			key := stem(name)
			switch {
			case url.MatchString(name):
				key = stem(lastPart(name))
				name = resource(name)
			case foreignPath.MatchString(name):
				c.folders[path.Dir(name)] = true
			default:
				continue
			}
			if known := c.byStem[key]; len(known) < rivals && !slices.Contains(known, name) {
				c.byStem[key] = append(known, name)
			}
		}
	}
	return c
}

// byEnd finds the file whose path has the longest end in common with another machine's.
func (l *locator) byEnd(name string) (string, *pixels.Fault) {
	var best []string
	longest := 0
	for _, file := range l.named(path.Base(name)) {
		if n := commonEnd(name, l.below(file)); n > longest {
			best = []string{file}
			longest = n
		} else if n == longest {
			best = append(best, file)
		}
	}
	best = slices.DeleteFunc(best, func(file string) bool { return l.inOtherFolder(name, file, longest) })
	if len(best) != 1 {
		return theOne(name, best)
	}
	for _, rival := range l.claims().byStem[stem(name)] {
		sameName := strings.EqualFold(path.Base(rival), path.Base(name))
		if sameName && !strings.EqualFold(rival, name) && commonEnd(rival, l.below(best[0])) >= longest {
			return "", ambiguity("%s could be %s or %s; keep the images in their folders", best[0], clipped(name), clipped(rival))
		}
	}
	return best[0], nil
}

// below is a file's path from the root's own name on. What lies above that says nothing of the data set.
func (l *locator) below(file string) string {
	relative, _ := filepath.Rel(l.root, file) // the index joined them
	return path.Join(l.rootName, relative)
}

// commonEnd counts the names that two paths to a file share at their ends, the file's own included.
func commonEnd(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	n := 1
	for n < len(as) && n < len(bs) && strings.EqualFold(as[len(as)-1-n], bs[len(bs)-1-n]) {
		n++
	}
	return n
}

// inOtherFolder looks at the folders in which a name and a file first differ. One may be the other under a new name.
// It is not if both are known, here or to the manifest: real/1.png must never stand in for a missing fake/1.png.
func (l *locator) inOtherFolder(name, file string, common int) bool {
	names, files := strings.Split(name, "/"), strings.Split(l.below(file), "/")
	there, here := len(names)-1-common, len(files)-1-common
	if there < 0 || here < 0 || names[there] == "" {
		return false
	}
	parent := l.root
	if here > 0 { // the first is the root's own name
		parent = filepath.Join(l.root, path.Join(files[1:here]...))
	}
	if isFolder(filepath.Join(parent, names[there])) {
		return true
	}
	names[there] = files[here]
	return l.claims().folders[strings.ToLower(path.Dir(strings.Join(names, "/")))]
}

// downloaded finds the file that was saved from a URL, under the row's id or the URL's last part.
func (l *locator) downloaded(address, id string) (string, *pixels.Fault) {
	var byID []string
	if id != "" {
		byID = l.named(id)
	}
	last := lastPart(address)
	byName := l.named(last)
	if escaped := neturl.PathEscape(last); len(byName) == 0 && escaped != last {
		byName = l.named(escaped)
	}
	if len(byName) == 0 { // downloaders often convert what they save
		byName = l.named(stem(last))
	}
	shared := len(byName) > 0 && len(l.claims().byStem[stem(last)]) > 1
	switch {
	case len(byID) == 0 && len(byName) == 0:
		return "", &pixels.Fault{Reason: pixels.Missing, Detail: notDownloaded}
	case len(byID) == 0 && shared:
		return "", ambiguity("several URLs end in %s, so %s could be from any; name the files by the rows' ids", clipped(last), byName[0])
	case len(byID) == 0:
		return theOne(last, byName)
	case len(byID) == 1 && len(byName) == 1 && !shared && !sameContent(byID[0], byName[0]):
		return "", ambiguity("it could be %s, by its id, or %s, by its URL; for the first give the ids' column to --image-column, and for the second pass --id-column none", byID[0], byName[0])
	}
	return theOne(id, byID)
}

const notDownloaded = "the row gives a URL, which is never fetched; download the images, and name each by its row's id or its URL's last part"

func lastPart(address string) string {
	address, _, _ = strings.Cut(address, "#")
	address, _, _ = strings.Cut(address, "?")
	last := path.Base(address)
	if plain, err := neturl.PathUnescape(last); err == nil {
		return plain
	}
	return last
}

// resource is what tells two URLs' images apart. Mirrors differ in their hosts, and a query after the name of an image
// file only asks for a size.
func resource(address string) string {
	_, rest, _ := strings.Cut(url.ReplaceAllString(address, ""), "/")
	if file, _, _ := strings.Cut(rest, "?"); table.HasImageEnding(file) {
		return file
	}
	return rest
}

func sameContent(a, b string) bool {
	if a == b {
		return true
	}
	first, errFirst := disk.SHA256(a)
	second, errSecond := disk.SHA256(b)
	return errFirst == nil && errSecond == nil && first == second
}

func ambiguity(format string, args ...any) *pixels.Fault {
	return &pixels.Fault{Reason: ambiguous, Detail: fmt.Sprintf(format, args...)}
}
