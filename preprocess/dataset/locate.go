package dataset

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/table"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

var extensions = []string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff"}

const (
	probes = 64 // cells that are tried under each possible root
	// These bound a search of folders, which may have been pointed at a whole disk.
	maxDepth, maxIndexed, maxSearched = 6, 5_000_000, 300_000
)

// locator finds the file that an image cell means.
type locator struct {
	manifest, root string
	lists          bool     // a cell may list several images
	examples       []string // cells from all over the manifest
	// index lists the images below the root by their stem in lower case.
	index func() map[string][]string
}

// newLocator takes the root that the user gave, or else the benchmark's usual one under which most images are found.
func newLocator(manifest string, b benchmark, root string, samples []Sample) (*locator, error) {
	var examples []string
	for i := 0; i < len(samples); i += 1 + len(samples)/probes {
		examples = append(examples, samples[i].Image.Path)
	}
	at := func(root string) *locator {
		return &locator{manifest, root, b.imageList, examples, sync.OnceValue(func() map[string][]string { return indexImages(root, maxIndexed) })}
	}
	if root != "" {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return nil, fault.Errorf(err, "--images %s is not a folder%s", root, at(root).suggestion())
		}
		return at(root), nil
	}
	best, most := at(filepath.Dir(manifest)), 0
	for _, root := range b.imageRoots(manifest) {
		if len(b.roots) == 1 || 2*most > len(examples) {
			break
		}
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			continue
		}
		l := at(root)
		if hits := l.hits(); hits > most {
			best, most = l, hits
		}
	}
	return best, nil
}

func (l *locator) hits() (n int) {
	for _, cell := range l.examples {
		if _, problem := l.find(cell); problem == nil {
			n++
		}
	}
	return n
}

func (l *locator) find(cell string) (file string, problem *pixels.Fault) {
	if !l.lists {
		return l.findOne(cell)
	}
	for one := range strings.SplitSeq(cell, ",") {
		file, problem = l.findOne(table.Trim(one))
		if problem == nil {
			break
		}
	}
	return file, problem
}

func (l *locator) findOne(cell string) (string, *pixels.Fault) {
	switch {
	case table.Missing(cell):
		return "", &pixels.Fault{Reason: pixels.Missing, Detail: "the row names no image"}
	case strings.HasPrefix(cell, "http://"), strings.HasPrefix(cell, "https://"):
		return "", &pixels.Fault{Reason: pixels.Missing, Detail: "the row gives a URL; download the images and name the files"}
	case filepath.IsAbs(cell) && exists(cell):
		return cell, nil
	}
	direct := filepath.Join(l.root, cell)
	if exists(direct) {
		return direct, nil
	}
	// Only a bare name is looked for in other folders: real/1.png must never stand in for a missing fake/1.png.
	found := l.index()[stem(table.Whole(cell))]
	found = slices.DeleteFunc(slices.Clone(found), func(file string) bool {
		return hasExtension(cell) && !strings.EqualFold(filepath.Base(file), path.Base(cell)) ||
			strings.Contains(cell, "/") && !strings.EqualFold(filepath.Dir(file), filepath.Dir(direct))
	})
	switch len(found) {
	case 0:
		return "", &pixels.Fault{Reason: pixels.Missing, Detail: cell}
	case 1:
		return found[0], nil
	}
	return "", &pixels.Fault{Reason: ambiguous, Detail: fmt.Sprintf("%s could be %s or %s; give its whole path", cell, found[0], found[1])}
}

func exists(file string) bool {
	info, err := os.Stat(file)
	return err == nil && !info.IsDir() || os.IsPermission(err)
}

func hasExtension(name string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

func stem(name string) string {
	name = strings.ToLower(path.Base(name))
	if hasExtension(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// indexImages walks a folder from the top down, through links, until it has seen limit entries.
func indexImages(root string, limit int) map[string][]string {
	index, visited := map[string][]string{}, map[string]bool{}
	level := []string{root}
	for range maxDepth {
		var below []string
		for _, dir := range level {
			resolved, err := filepath.EvalSymlinks(dir)
			if err != nil || visited[resolved] || limit <= 0 {
				continue
			}
			visited[resolved] = true
			entries, _ := os.ReadDir(dir) // what cannot be listed shows as missing images
			limit -= len(entries)
			for _, e := range entries {
				switch name := e.Name(); {
				case strings.HasPrefix(name, "."), name == "__MACOSX":
				case hasExtension(name) && !e.IsDir():
					index[stem(name)] = append(index[stem(name)], filepath.Join(dir, name))
				case e.IsDir() || e.Type()&fs.ModeSymlink != 0:
					below = append(below, filepath.Join(dir, name))
				}
			}
		}
		level = below
	}
	return index
}

// suggestion looks around the manifest for the folder that its images start from, and words the way out.
func (l *locator) suggestion() string {
	near := filepath.Dir(l.manifest)
	for _, dir := range []string{l.root, near, filepath.Join(near, "..")} {
		index, votes, best := indexImages(dir, maxSearched), map[string]int{}, ""
		for _, cell := range l.examples {
			folders := path.Clean("/" + path.Dir(cell))
			for _, file := range index[stem(cell)] {
				root, ok := strings.CutSuffix("/"+filepath.Dir(file), strings.TrimSuffix(folders, "/"))
				root = filepath.Clean(strings.TrimPrefix(root, "/"))
				if ok && root != filepath.Clean(l.root) {
					votes[root]++
					if votes[root] > votes[best] {
						best = root
					}
				}
			}
		}
		if 4*votes[best] > len(l.examples) {
			return "; try --images " + safe.Shell(best)
		}
	}
	return "; name the folder that the image paths start from with --images"
}
