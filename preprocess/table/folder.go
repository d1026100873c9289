package table

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// A folder is read like a shard: its files of one name are a row, as img2dataset and captioning tools write them.

// FolderFormat is such a table's Format and Family. Rewrite makes CSV of it.
const FolderFormat = "loose files"

// looseFile is a file of a row, by its path within the folder.
type looseFile struct {
	member
	path string
}

// looseRows lists the files of each name that has a picture or a caption, in the order of the names.
func looseRows(dir string) (rows [][]looseFile, err error) {
	byKey := map[string][]looseFile{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || hidden || entry.IsDir() {
			return err
		}
		ending := path.Ext(name)
		m := member{key: strings.TrimSuffix(name, ending), kind: strings.ToLower(strings.TrimPrefix(ending, "."))}
		if HasImageEnding(m.key) && !m.isImage() { // some tools write 1.jpg.txt
			m.key = strings.TrimSuffix(m.key, path.Ext(m.key))
		}
		if m.isImage() || m.isText() || m.isJSON() {
			byKey[m.key] = append(byKey[m.key], looseFile{m, name})
		}
		return nil
	})
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if slices.ContainsFunc(byKey[key], func(f looseFile) bool { return !f.isJSON() }) {
			rows = append(rows, byKey[key])
		}
	}
	return rows, err
}

// HasLooseRows reports whether any picture in a folder has a file of text or JSON beside it.
func HasLooseRows(dir string) bool {
	rows, _ := looseRows(dir)
	return slices.ContainsFunc(rows, func(files []looseFile) bool {
		return slices.ContainsFunc(files, looseFile.isImage) && slices.ContainsFunc(files, func(f looseFile) bool { return !f.isImage() })
	})
}

// openFolder gives ids and image paths that start with the folder's own name, so that two folders' stay apart.
func openFolder(dir string, hints Hints) (*Table, error) {
	rows, err := looseRows(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; check its permissions", dir, err)
	}
	t := &Table{Path: dir, Format: FolderFormat, Family: FolderFormat, hints: hints, rewrite: (&delimited{separator: ","}).rewrite}
	open := func() samples {
		left := rows
		return func() ([]member, bool, error) {
			if len(left) == 0 {
				return nil, false, io.EOF
			}
			files := left[0]
			left = left[1:]
			return t.readLoose(files)
		}
	}
	return t, t.startSamples(open, func(row *Row, m member) {
		row.Cells[imageColumn] = strings.TrimPrefix(row.Cells[imageColumn]+"|"+string(m.content), "|")
	})
}

// readLoose gives a picture its path as its content.
func (t *Table) readLoose(files []looseFile) (members []member, whole bool, err error) {
	for _, f := range files {
		f.key = path.Join(filepath.Base(t.Path), f.key)
		f.content = []byte(path.Join(filepath.Base(t.Path), f.path))
		if !f.isImage() {
			if f.content, err = t.readText(f.path); err != nil {
				return nil, false, fmt.Errorf("%s: %w", f.path, err)
			}
		}
		members = append(members, f.member)
	}
	return members, true, nil
}

// readText stops where a file is past every limit on a field.
func (t *Table) readText(name string) ([]byte, error) {
	file, err := os.Open(filepath.Join(t.Path, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(t.asUTF8(inputOf(file, maxLine+1), t.hints.Encoding).open())
}

// Hash is the SHA-256 of a table's file. That of a folder covers its rows' names and texts, as a manifest's does.
func Hash(file string) (string, error) {
	if info, err := os.Stat(file); err != nil || !info.IsDir() {
		return disk.SHA256(file)
	}
	rows, err := looseRows(file)
	sum := sha256.New()
	for _, f := range slices.Concat(rows...) {
		content := ""
		if !f.isImage() && err == nil {
			content, err = disk.SHA256(filepath.Join(file, f.path))
		}
		fmt.Fprintln(sum, f.path, content)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
