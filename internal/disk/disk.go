// Package disk works with files: it writes them whole or not at all, hashes them, and finds the cache.
package disk

import (
	"io/fs"
	"path/filepath"

	"golang.org/x/sys/unix"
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
