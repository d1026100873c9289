package disk

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// This file makes files appear whole or not at all.
//
// It takes no locks, which are unreliable on cluster file systems: each writer fills a temporary file of its own
// beside the target and renames it.

const (
	prefix = ".modbias-tmp-"
	// abandonedAfter is how long a temporary file must lie untouched before its writer is taken for dead.
	abandonedAfter = time.Hour
)

// TempName returns an unused name in dir, and removes what killed writers left there.
func TempName(dir string) string {
	if _, done := swept.LoadOrStore(dir, true); !done {
		sweep(dir)
	}
	return filepath.Join(dir, prefix+rand.Text())
}

var swept sync.Map

func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}

// Fill replaces path with what fill leaves in the file that it is given. It makes the folder if need be.
func Fill(path string, fill func(*os.File) error) error {
	return publish(path, fill, os.Rename)
}

// Write is Fill through a buffer.
func Write(path string, write func(io.Writer) error) error {
	return Fill(path, func(f *os.File) error {
		w := bufio.NewWriterSize(f, 1<<16)
		if err := write(w); err != nil {
			return err
		}
		return w.Flush()
	})
}

// WriteBytes replaces path with data.
func WriteBytes(path string, data []byte) error { return Fill(path, holding(data)) }

// WriteJSON replaces path with v, indented.
func WriteJSON(path string, v any) error {
	return Write(path, func(w io.Writer) error { return EncodeJSON(w, v) })
}

// EncodeJSON writes v as WriteJSON does.
func EncodeJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// WriteOnce writes data to path unless the file exists. Of several racing writers the first wins.
func WriteOnce(path string, data []byte) error {
	return publish(path, holding(data), func(tmp, path string) error {
		err := os.Link(tmp, path)
		if err == nil || errors.Is(err, fs.ErrExist) {
			return nil
		}
		// Some file systems have no hard links. There the check and the rename are two steps.
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		return os.Rename(tmp, path)
	})
}

func holding(data []byte) func(*os.File) error {
	return func(f *os.File) error {
		_, err := f.Write(data)
		return err
	}
}

func publish(path string, fill func(*os.File) error, move func(tmp, path string) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Explain(path, err)
	}
	f, err := os.OpenFile(TempName(dir), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Explain(path, err)
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if err := fill(f); err != nil {
		if own, ok := errors.AsType[*fs.PathError](err); ok && own.Path == f.Name() {
			return Explain(path, err)
		}
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return Explain(path, err)
	}
	return Explain(path, move(f.Name(), path))
}

// Same reports whether two paths lead to one existing file or folder.
func Same(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// CheckWritable finds out whether files can be made in a folder, which need not exist yet. It leaves nothing behind.
func CheckWritable(dir string) error {
	existing := filepath.Clean(dir)
	for {
		_, err := os.Lstat(existing)
		if !errors.Is(err, fs.ErrNotExist) || existing == filepath.Dir(existing) {
			break
		}
		existing = filepath.Dir(existing)
	}
	trial := filepath.Join(existing, prefix+rand.Text())
	defer os.Remove(trial)
	return Explain(dir, os.Mkdir(trial, 0o777))
}

// Together writes several files so that a failure leaves all of them as they were. write makes the i-th under a
// temporary name, in the folder that it is meant for.
func Together(paths []string, write func(i int, temporary string) error) error {
	made := make([]string, len(paths))
	for i, path := range paths {
		made[i] = TempName(filepath.Dir(path))
		defer os.Remove(made[i])
		if err := write(i, made[i]); err != nil {
			return Blame(err, path)
		}
	}
	// A second name keeps each old file at hand. It lacks the usual prefix, or its age would get it swept.
	earlier := make([]string, len(paths))
	for i, path := range paths {
		if info, err := os.Lstat(path); err != nil || info.IsDir() { // no file can take a folder's place
			continue
		}
		earlier[i] = filepath.Join(filepath.Dir(path), ".modbias-old-"+rand.Text())
		defer os.Remove(earlier[i])
		if link(path, earlier[i]) == nil {
			continue
		}
		if err := Copy(path, earlier[i]); err != nil { // some file systems have no hard links
			return Blame(err, path)
		}
	}
	for i, path := range paths {
		if err := os.Rename(made[i], path); err != nil {
			restore(paths[:i], earlier)
			return Explain(path, err)
		}
	}
	return nil
}

// link is a variable so that a test can stand in for a file system without hard links.
var link = os.Link

func restore(paths, earlier []string) {
	for i, path := range paths {
		if earlier[i] == "" {
			_ = os.Remove(path)
		} else {
			_ = os.Rename(earlier[i], path)
		}
	}
}

// Copy replaces the file to with a copy of from.
func Copy(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return Fill(to, func(f *os.File) error {
		_, err := io.Copy(f, source)
		return err
	})
}
