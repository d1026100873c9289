package download

import (
	"crypto/rand"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// Each process downloads into a partial file of its own, so none needs a lock. It starts from a copy of the longest
// that it finds, whether that one's writer is dead or alive. A partial file only ever holds the start of the content.

func (f File) partialPrefix() string { return ".modbias-partial-" + f.Digest + "-" }

func (f File) partials(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), f.partialPrefix()) {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

// newPartial creates this process's file, and returns how much of the content it starts with.
func (f File) newPartial(dir string) (dst *os.File, have int64, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, 0, err
	}
	var longest string
	for _, path := range f.partials(dir) {
		if info, err := os.Stat(path); err == nil && info.Size() > have {
			longest = path
			have = info.Size()
		}
	}
	dst, err = os.OpenFile(filepath.Join(dir, f.partialPrefix()+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, 0, err
	}
	src, err := os.Open(longest)
	if err != nil {
		return dst, 0, nil //nolint:nilerr // there is none, or its writer has just finished
	}
	defer src.Close()
	have, _ = io.Copy(dst, src) // a full disk shows again at the next write
	return dst, have, nil
}

// tidyAfterFailure leaves the longest partial file for the next download to go on from, or none if the content was
// corrupt. own is this process's file, which started with the inherited number of bytes.
func (f File) tidyAfterFailure(own string, inherited int64, corrupt bool) {
	dir := filepath.Dir(own)
	info, err := os.Stat(own)
	switch {
	case corrupt:
		f.prune(dir, math.MaxInt64)
	case err == nil && info.Size() > inherited:
		f.prune(dir, info.Size())
	default:
		_ = os.Remove(own)
	}
}

// prune removes the partial files that are shorter than size.
func (f File) prune(dir string, size int64) {
	for _, path := range f.partials(dir) {
		if info, err := os.Stat(path); err == nil && info.Size() < size {
			_ = os.Remove(path) // what stays only takes up room
		}
	}
}
