// Package output decides, for all commands, whether a file may be written. No command destroys what it did not write.
package output

import (
	"bytes"
	"errors"
	"io/fs"
	"mime"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// ErrExists says that something is in the way of an output, and has been left as it is.
var ErrExists = run.ErrExists

// Policy is what one command may replace.
type Policy struct {
	Inputs    []Input // never replaced, even with Overwrite
	Overwrite bool
	// WayOut tells the user how to name another place, as in "name another file".
	WayOut string
}

// Input is some files that a command, or its run, has read.
type Input struct {
	Role  string // completes "FILE is ..."
	Paths []string
}

// File is something to be written.
type File struct {
	Path string
	// Ours, unless nil, tells whether what is at the path is an earlier result that may be replaced without asking.
	Ours func(path string) bool
	// Precious, unless nil, names the role of any other file that must never be replaced, as Input.Role does.
	Precious func(path string) string
	// Otherwise ends "FILE exists ..." when the file is not ours, as in " and holds something else".
	Otherwise string
	Picture   bool // it is an image itself, and so may replace one
}

// Holding is a file whose content is known. One that already has that content is ours.
func Holding(path string, content []byte, otherwise string) File {
	return File{Path: path, Otherwise: otherwise, Ours: func(path string) bool {
		old, err := os.ReadFile(path)
		return err == nil && bytes.Equal(old, content)
	}}
}

// Hashed is an image whose name is a hash of what it shows. Nobody else would choose that name, so it is ours.
func Hashed(path string) File {
	return File{Path: path, Picture: true, Ours: func(string) bool { return true }}
}

// Check refuses files that may not be written, or cannot be. It changes nothing.
func (p Policy) Check(files ...File) error {
	probed := map[string]bool{}
	roles := sync.OnceValue(p.roles)
	for _, f := range files {
		if err := p.check(f, roles); err != nil {
			return err
		}
		dir := filepath.Dir(f.Path)
		if probed[dir] {
			continue
		}
		probed[dir] = true
		if err := disk.CheckWritable(dir); err != nil {
			return disk.Blame(err, f.Path)
		}
	}
	return nil
}

func (p Policy) check(f File, roles func() map[identity]string) error {
	resolved := disk.Resolve(f.Path)
	if dir, owned := run.Owner(resolved); owned {
		return p.refuse(f, "part of the run in "+dir)
	}
	old, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return disk.Explain(f.Path, err)
	case !old.Mode().IsRegular():
		return p.refuse(f, "a folder or a device, and not a file")
	case store.Holds(resolved):
		return p.refuse(f, "part of a feature store")
	}
	if role := roles()[identify(old)]; role != "" {
		return p.refuse(f, role)
	}
	if old.Size() == 0 || f.Ours != nil && f.Ours(f.Path) {
		return nil
	}
	if !f.Picture && isImage(f.Path) {
		return p.refuse(f, "an image")
	}
	if f.Precious != nil {
		if role := f.Precious(f.Path); role != "" {
			return p.refuse(f, role)
		}
	}
	if !p.Overwrite {
		return fault.Errorf(ErrExists, "%s exists%s; %s, or pass --overwrite", f.Path, f.Otherwise, p.WayOut)
	}
	return nil
}

func (p Policy) refuse(f File, role string) error {
	return fault.Errorf(ErrExists, "%s is %s; %s", f.Path, role, p.WayOut)
}

// identity is the same for every name of a file, so that links and other spellings are no way round a check.
type identity struct{ device, inode uint64 }

func identify(file fs.FileInfo) identity {
	stat := file.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on macOS
}

func (p Policy) roles() map[identity]string {
	roles := map[identity]string{}
	for _, input := range p.Inputs {
		for _, path := range input.Paths {
			if info, err := os.Stat(path); err == nil {
				roles[identify(info)] = input.Role
			}
		}
	}
	return roles
}

// isImage also goes by the name, since a data set's damaged images are its own too.
func isImage(path string) bool {
	if strings.HasPrefix(mime.TypeByExtension(filepath.Ext(path)), "image/") {
		return true
	}
	content, err := pixels.ReadFile(path)
	if err == nil {
		_, err = pixels.Check(content)
	}
	return err == nil
}

// Overlap tells whether two outputs are one file, or one would be the other's folder.
func Overlap(a, b string) bool {
	first, second := disk.Resolve(a), disk.Resolve(b)
	return disk.Within(first, second) || disk.Within(second, first) || disk.Same(a, b)
}

// CheckRunFolder refuses a folder that a run cannot be saved to, or in which saving would destroy one of the inputs.
func CheckRunFolder(dir string, inputs ...string) error {
	resolved := disk.Resolve(dir)
	if owner, owned := run.Owner(resolved); owned {
		return fault.Errorf(ErrExists, "%s is part of the run in %s; name another folder with -o", dir, owner)
	}
	for _, input := range inputs {
		if input != "" && run.Owns(resolved, disk.Resolve(input)) {
			return fault.Errorf(ErrExists, "%s would be replaced by the run's own files; move it, or name another folder with -o", input)
		}
	}
	return disk.CheckWritable(dir)
}

// TablesOf lists a run's manifests, predictions and tuning gold.
func TablesOf(r *run.Run) []string {
	paths := []string{r.Info.Settings.Predictions}
	for _, source := range slices.Concat(r.Info.Sources, r.Info.Train) {
		paths = append(paths, source.Path)
	}
	if c := r.Info.Tuning; c != nil {
		paths = append(paths, c.Gold...)
	}
	if l := r.Info.Learned; l != nil {
		paths = append(paths, l.Gold...)
	}
	return paths
}

// InputsOf lists the files that some runs were made from.
func InputsOf(runs ...*run.Run) (inputs []Input) {
	for _, r := range runs {
		tables := Input{Role: "the run's own input", Paths: TablesOf(r)}
		images := Input{Role: "one of the run's images"}
		for i := range r.Samples {
			for _, p := range r.Samples[i].Pictures() {
				images.Paths = append(images.Paths, p.Path)
			}
		}
		inputs = append(inputs, tables, images)
	}
	return inputs
}
