package dataset

import (
	"fmt"
	neturl "net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// A cell that leads to no file says where its image once was: in another folder, on another machine, in a bucket or on
// the web. The file whose path ends most like it is taken, if no other cell has as good a claim to that file.

var (
	host      = regexp.MustCompile(`(?i)^https?://[^/]*`) // mirrors differ only in it
	elsewhere = regexp.MustCompile(`^(/|~/|\w+:/)`)
	inQuery   = regexp.MustCompile(`\?[^/]*=`) // as before the path in Label Studio's /data/local-files/?d=a/1.jpg
)

// folded is the form in which paths are compared: without host, percent escapes, letter case and Unicode's variants.
// A query after the name of an image file only asks for a size.
func folded(name string) string {
	if strings.Contains(name, "://") {
		name = host.ReplaceAllString(name, "")
	}
	if at := strings.IndexAny(name, "?#"); at >= 0 && table.HasImageEnding(name[:at]) {
		name = name[:at]
	}
	if plain, err := neturl.PathUnescape(name); err == nil {
		name = plain
	}
	if strings.Contains(name, "?") && table.HasImageEnding(name) {
		name = inQuery.ReplaceAllString(name, "/")
	}
	return strings.ToLower(norm.NFC.String(name))
}

// stem is a folded path's last name, without its ending or query.
func stem(name string) string {
	if table.HasImageEnding(name) {
		return strings.TrimSuffix(path.Base(name), path.Ext(name))
	}
	if at := strings.IndexAny(name, "?#"); at > 0 && name[0] == '/' {
		name = name[:at]
	}
	return path.Base(table.Whole(name))
}

// claims is what the cells of all manifests say, folded. Most data needs none of it, so it is worked out when first asked for.
type claims struct {
	mu      sync.Mutex
	pending []imageList
	byStem  map[string][]string // a few different names for each
	folders map[string]bool
}

type imageList struct {
	cell   string
	commas bool
}

// add keeps the samples' cells, which are about to be replaced by files.
func (c *claims) add(samples []Sample, commas bool) {
	for i := range samples {
		if cell := samples[i].Image.Path; strings.ContainsAny(cell, "/.") {
			c.pending = append(c.pending, imageList{cell, commas})
		}
	}
}

func (c *claims) settled() *claims {
	const rivals = 64 // for one stem; thousands of URLs may all end in image.jpg
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byStem == nil {
		c.byStem, c.folders = map[string][]string{}, map[string]bool{}
	}
	for _, list := range c.pending {
		for _, name := range imageNames(list.cell, list.commas) {
			name = folded(name)
			c.folders[path.Dir(name)] = true
			if known := c.byStem[stem(name)]; len(known) < rivals && !slices.Contains(known, name) {
				c.byStem[stem(name)] = append(known, name)
			}
		}
	}
	c.pending = nil
	return c
}

// named lists the images anywhere below the root that have a folded path's last name, which may lack its ending.
func (l *locator) named(name string) []string {
	return slices.DeleteFunc(slices.Clone(l.index()[stem(name)]), func(file string) bool {
		return table.HasImageEnding(name) && folded(filepath.Base(file)) != path.Base(name)
	})
}

// byEnd finds the file whose path has the longest end in common with a cell's.
func (l *locator) byEnd(cell string) (string, *pixels.Fault) {
	name, isURL := folded(cell), url.MatchString(cell)
	files := l.named(name)
	if len(files) == 0 && isURL { // downloaders often convert what they save
		files = l.named(stem(name))
	}
	if !strings.Contains(name, "/") {
		return theOne(cell, files)
	}
	// Where the cell's own folder is here, its image is in that or nowhere.
	if folder := filepath.Join(l.root, path.Dir(cell)); !isURL && path.Dir(cell) != "/" && isFolder(folder) {
		return theOne(cell, slices.DeleteFunc(files, func(file string) bool { return filepath.Dir(file) != folder }))
	}
	longest := 0
	for _, file := range files {
		longest = max(longest, commonEnd(name, l.below(file)))
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return commonEnd(name, l.below(file)) < longest || l.inOtherFolder(name, file, longest)
	})
	file, problem := theOne(cell, files)
	if problem != nil {
		return "", problem
	}
	for _, rival := range l.claims.settled().byStem[stem(name)] {
		here := !strings.Contains(rival, "/") || rival[0] != '/' && path.Join(folded(l.rootName), rival) == l.below(file)
		switch {
		case rival == name, !isURL && path.Base(rival) != path.Base(name):
		case here && !elsewhere.MatchString(cell): // both start from one folder, so they are two files
			return theOne(cell, nil)
		case !here && commonEnd(rival, l.below(file)) >= longest:
			return "", ambiguity("%s could be %s or %s; keep the images in their folders, or name each by its row's id", file, clipped(cell), clipped(rival))
		}
	}
	return file, nil
}

// below is a file's folded path from the root's own name on. What lies above that says nothing of the data set.
func (l *locator) below(file string) string {
	relative, _ := filepath.Rel(l.root, file) // the index joined them
	return folded(path.Join(l.rootName, relative))
}

// commonEnd counts the names that two paths to a file share at their ends, the file's own included.
func commonEnd(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	n := 1
	for n < len(as) && n < len(bs) && as[len(as)-1-n] == bs[len(bs)-1-n] {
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
	parent := above(file, common+min(1, here)) // the first is the root's own name, and what lies beside that is not ours
	if names[there] != ".." && names[there] != "." && isFolder(filepath.Join(parent, names[there])) {
		return true
	}
	names[there] = files[here]
	return l.claims.settled().folders[path.Dir(strings.Join(names, "/"))]
}

// downloaded finds the file that was saved from a URL: by its end, or under the row's id.
func (l *locator) downloaded(address, id string) (string, *pixels.Fault) {
	file, problem := l.byEnd(address)
	byID := l.named(folded(id))
	switch {
	case len(byID) == 0 && problem != nil && problem.Reason == pixels.Missing:
		return "", &pixels.Fault{Reason: pixels.Missing, Detail: notDownloaded}
	case len(byID) == 0:
		return file, problem
	case len(byID) == 1 && problem == nil && !sameContent(byID[0], file):
		return "", ambiguity("it could be %s, by its id, or %s, by its URL; for the first give the ids' column to --image-column, and for the second pass --id-column none", byID[0], file)
	}
	return theOne(id, byID)
}

const notDownloaded = "the row gives a URL, which is never fetched; download the images, and name each by its row's id or its URL's last part"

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
