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
	// index lists the images below the root by their stem.
	index  func() map[string][]string
	claims *claims
	fields func() []table.Field // of the manifest
}

// newLocator takes the root that is settled, or else the benchmark's usual one under which most images are found.
func newLocator(m *manifest, samples []Sample, claims *claims) (*locator, error) {
	manifest, layout, root := m.Path, m.layout, m.root
	base := &locator{manifest: manifest, commas: layout.imageList, ownIDs: layout.id != absent, claims: claims, fields: m.Fields}
	for i := 0; i < len(samples); i += 1 + len(samples)/probes {
		base.examples = append(base.examples, base.cellOf(&samples[i]))
	}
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
	if file := l.exactly(cell.text); file != "" {
		return []string{file}, nil
	}
	if !strings.Contains(cell.text, "/") {
		if file, failure := l.byEnd(cell.text); failure == nil {
			return []string{file}, nil
		}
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
	if file := l.exactly(name); file != "" {
		return file, nil
	}
	return l.byEnd(name)
}

// exactly takes a name for a path on this machine. It is empty if no file is there.
func (l *locator) exactly(name string) string {
	if filepath.IsAbs(name) && exists(name) {
		return name
	}
	if file := filepath.Join(l.root, name); exists(file) {
		return file
	}
	return ""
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
					key := stem(folded(name))
					index[key] = append(index[key], filepath.Join(dir, name))
				case e.IsDir() || e.Type()&fs.ModeSymlink != 0:
					below = append(below, filepath.Join(dir, name))
				}
			}
		}
		level = below
	}
	return index
}

// suggestion words the way out where no image is found: another column, or a folder around the manifest.
func (l *locator) suggestion() string {
	leads := func(cell string) bool {
		files, _ := l.find(imageCell{text: cellText(cell)})
		return files != nil
	}
	fields := l.fields()
	usual := slices.DeleteFunc(slices.Clone(fields), func(f table.Field) bool { return !slices.Contains(plain.image, strings.ToLower(f.Name)) })
	if name := fittest(slices.Concat(usual, fields), leads); name != "" {
		return "; try --image-column " + safe.Shell(name)
	}
	near := filepath.Dir(l.manifest)
	for _, dir := range []string{near, filepath.Join(near, "..")} {
		around := l.at(dir)
		around.index = sync.OnceValue(func() map[string][]string { return indexImages(dir, maxSearched) })
		var found []string
		for _, cell := range l.examples {
			if files, _ := around.find(cell); files != nil {
				found = append(found, above(files[0], commonEnd(folded(cell.text), around.below(files[0]))))
			}
		}
		if 4*len(found) > len(l.examples) {
			return "; try --images " + safe.Shell(commonFolder(found))
		}
	}
	return "; name the folder that the image paths start from with --images"
}

// above is the folder that lies n levels over a file.
func above(file string, n int) string {
	for range n {
		file = filepath.Dir(file)
	}
	return file
}

func commonFolder(folders []string) string {
	common := folders[0]
	outside := func(folder string) bool { return !disk.Within(common, folder) }
	for slices.ContainsFunc(folders, outside) && common != filepath.Dir(common) {
		common = filepath.Dir(common)
	}
	return common
}
