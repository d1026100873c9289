// Package testkit holds what the tests of several packages share. No product code imports it.
package testkit

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// Must unwraps a result: Must(f())(t).
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		OK(t, err)
		return v
	}
}

// OK ends the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError checks that err is one line that holds each of the parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that holds %q", parts)
	}
	if strings.Contains(err.Error(), "\n") {
		t.Errorf("the error has several lines: %q", err)
	}
	WantText(t, err.Error(), parts...)
}

// WantText checks that text holds each of the parts.
func WantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Write writes a file below dir, with any folders, and returns its path.
func Write[T string | []byte](t testing.TB, dir, name string, content T) string {
	t.Helper()
	path := filepath.Join(dir, name)
	OK(t, os.MkdirAll(filepath.Dir(path), 0o777))
	OK(t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

// Read reads a file.
func Read(t testing.TB, path ...string) []byte {
	t.Helper()
	return Must(os.ReadFile(filepath.Join(path...)))(t)
}

// ReadJSON reads a JSON file.
func ReadJSON[T any](t testing.TB, path ...string) (v T) {
	t.Helper()
	OK(t, json.Unmarshal(Read(t, path...), &v))
	return v
}

// Files lists everything but folders below dir, by relative path.
func Files(t testing.TB, dir string) (found []string) {
	t.Helper()
	OK(t, filepath.WalkDir(dir, func(path string, e os.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			found = append(found, strings.TrimPrefix(path, dir+string(filepath.Separator)))
		}
		return err
	}))
	return found
}

// Saved returns what is left of a value once encoding/gob has written and read it.
func Saved[T any](t testing.TB, value T) (read T) {
	t.Helper()
	var file bytes.Buffer
	OK(t, gob.NewEncoder(&file).Encode(value))
	OK(t, gob.NewDecoder(&file).Decode(&read))
	return read
}

// Property checks a property on generated cases. They are the same in every run, unless -rapid.seed picks others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		OK(t, flag.Set("rapid.seed", "1"))
	}
	OK(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, property)
}

// RuntimeCache makes a folder for MODBIAS_CACHE that shares only the runtime with the user's cache, so that a test
// downloads it once at most and leaves nothing else there.
func RuntimeCache(t testing.TB) string {
	t.Helper()
	shared, dir := Must(disk.CachePath("runtime"))(t), t.TempDir()
	OK(t, os.MkdirAll(shared, 0o777))
	OK(t, os.Symlink(shared, filepath.Join(dir, "runtime")))
	return dir
}
