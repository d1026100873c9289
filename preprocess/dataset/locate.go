package dataset

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

const (
	probes = 64 // cells that are tried under each possible root
	// These bound a search of folders, which may have been pointed at a whole disk.
	maxDepth, maxIndexed, maxSearched = 6, 5_000_000, 300_000
)

// locator finds the file that an image cell means.
type locator struct {
	manifest, root string
	rootName       string      // the root's last name, even where it is "."
	commas         bool        // the benchmark lists several images with commas
	ownIDs         bool        // the rows' ids come from the manifest, so files may be named by them
	examples       []imageCell // from all over the manifest
	// index lists the images below the root by their stem in lower case.
	index  func() map[string][]string
	claims func() claims
}

// newLocator takes the root that is settled, or else the benchmark's usual one under which most images are found.
func newLocator(manifest string, layout layout, root string, samples []Sample) (*locator, error) {
	base := &locator{manifest: manifest, commas: layout.imageList, ownIDs: layout.id != absent}
	for i := 0; i < len(samples); i += 1 + len(samples)/probes {
		base.examples = append(base.examples, base.cellOf(&samples[i]))
	}
	var cells []string // the samples' own are about to be replaced by files
	for i := range samples {
		if cell := samples[i].Image.Path; strings.Contains(cell, "/") {
			cells = append(cells, cell)
		}
	}
	base.claims = sync.OnceValue(func() claims { return claimsOf(cells, base.commas) })
	if root != "" {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return nil, fault.Errorf(err, "--images %s is not a folder%s", root, base.at(root).suggestion())
		}
		return base.at(root), nil
	}
	best, most := base.at(filepath.Dir(manifest)), 0
	for _, root := range layout.imageRoots(manifest) {
		if len(layout.roots) == 1 || 2*most > len(base.examples) {
			break
		}
		if !isFolder(root) {
			continue
		}
		l := base.at(root)
		if hits := l.hits(); hits > most {
			best, most = l, hits
		}
	}
	return best, nil
}

// at gives a locator for the same cells under another root.
func (l locator) at(root string) *locator {
	l.root = root
	l.rootName = filepath.Base(disk.Absolute(root))
	l.index = sync.OnceValue(func() map[string][]string { return indexImages(root, maxIndexed) })
	return &l
}

func (l *locator) cellOf(s *Sample) imageCell {
	cell := imageCell{source: s.Source, text: s.Image.Path}
	if l.ownIDs && strings.Contains(cell.text, "://") {
		cell.id = s.ID
	}
	return cell
}

func (l *locator) hits() (n int) {
	for _, cell := range l.examples {
		if files, _ := l.find(cell); files != nil {
			n++
		}
	}
	return n
}

// find returns those of a cell's images that are there, and what is wrong with any other.
func (l *locator) find(cell imageCell) (files []string, problem *pixels.Fault) {
	if table.Missing(cell.text) {
		return nil, noImage()
	}
	// A file's own name may hold what looks like a separator.
	if file, failure := l.local(cell.text); failure == nil {
		return []string{file}, nil
	}
	names := imageNames(cell.text, l.commas)
	if names == nil {
		return nil, noImage()
	}
	for _, name := range names {
		file, failure := l.findOne(name, cell.id)
		switch {
		case failure == nil:
			files = append(files, file)
		case failure.Reason == ambiguous && !l.commas && files == nil: // it is there, so doing without it would be a guess
			return nil, failure
		case problem == nil, failure.Reason == ambiguous:
			problem = failure
		}
	}
	return files, problem
}

func noImage() *pixels.Fault {
	return &pixels.Fault{Reason: pixels.Missing, Detail: "the row names no image"}
}

func (l *locator) findOne(name, id string) (string, *pixels.Fault) {
	if url.MatchString(name) {
		return l.downloaded(name, id)
	}
	file, problem := l.local(name)
	if problem != nil && problem.Reason == pixels.Missing && foreignPath.MatchString(name) {
		return l.byEnd(name)
	}
	return file, problem
}

// local takes a name for a path on this machine.
func (l *locator) local(name string) (string, *pixels.Fault) {
	if filepath.IsAbs(name) && exists(name) {
		return name, nil
	}
	direct := filepath.Join(l.root, name)
	if exists(direct) {
		return direct, nil
	}
	// Only a bare name is looked for in other folders: real/1.png must never stand in for a missing fake/1.png.
	found := slices.DeleteFunc(l.named(name), func(file string) bool {
		return strings.Contains(name, "/") && !strings.EqualFold(filepath.Dir(file), filepath.Dir(direct))
	})
	return theOne(name, found)
}

// named lists the images anywhere below the root that have a name's last part, which may lack its extension.
func (l *locator) named(name string) []string {
	found := slices.Clone(l.index()[stem(table.Whole(name))])
	return slices.DeleteFunc(found, func(file string) bool {
		return table.HasImageEnding(name) && !strings.EqualFold(filepath.Base(file), path.Base(name))
	})
}

func theOne(name string, found []string) (string, *pixels.Fault) {
	// People convert these formats, and leave the original beside the copy.
	others := slices.DeleteFunc(slices.Clone(found), func(file string) bool {
		return slices.Contains([]string{".avif", ".heic", ".heif"}, strings.ToLower(path.Ext(file)))
	})
	if len(others) > 0 {
		found = others
	}
	switch len(found) {
	case 0:
		return "", &pixels.Fault{Reason: pixels.Missing, Detail: clipped(name)}
	case 1:
		return found[0], nil
	}
	return "", ambiguity("%s could be %s or %s; give its whole path", clipped(name), found[0], found[1])
}

func exists(file string) bool {
	info, err := os.Stat(file)
	if whole := disk.SpanFile(file); err != nil && whole != file {
		info, err = os.Stat(whole)
	}
	return err == nil && !info.IsDir() || os.IsPermission(err)
}

func stem(name string) string {
	name = strings.ToLower(path.Base(name))
	if table.HasImageEnding(name) {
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
				case table.HasImageEnding(name) && !e.IsDir():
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
			folders := path.Clean("/" + path.Dir(cell.text))
			for _, file := range index[stem(cell.text)] {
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
		// Names from elsewhere are found at any depth, so any folder above the images will do.
		nearby := l.at(dir)
		nearby.index = func() map[string][]string { return index }
		if 4*nearby.hits() > len(l.examples) {
			return "; try --images " + safe.Shell(dir)
		}
	}
	return "; name the folder that the image paths start from with --images"
}
