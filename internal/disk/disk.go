// Package disk works with files: it writes them whole or not at all, hashes them, and finds the cache.
package disk

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

// Size is the number of bytes in the files below dir that can be read.
func Size(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// Free is the number of bytes that a user may still write in dir.
func Free(dir string) (int64, error) {
	var system unix.Statfs_t
	err := unix.Statfs(dir, &system)
	return int64(system.Bavail * uint64(system.Bsize)), err
}

// UserCache is the user's cache folder, by the XDG rule on every system, as Hugging Face's libraries have it.
func UserCache() (string, error) {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.Errorf(err, "there is no home folder to keep downloads in; set HOME or XDG_CACHE_HOME")
	}
	return filepath.Join(home, ".cache"), nil
}

// CachePath names a file or folder in modbias's own cache.
func CachePath(parts ...string) (string, error) {
	dir := os.Getenv("MODBIAS_CACHE")
	if dir == "" {
		root, err := UserCache()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(root, "modbias")
	}
	return filepath.Abs(filepath.Join(append([]string{dir}, parts...)...))
}
