package engine

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/download"
)

// A wheel is a build of some libraries that their makers publish on PyPI. It is a zip file; no Python is involved.
type wheel struct {
	title, project, file, sha256 string
	size                         int64
	folder                       string   // in the archive
	libraries                    []string // in that folder
	wayOut                       string   // what a user can do in place of downloading it
	cuda                         int      // the major version of CUDA that NVIDIA's libraries belong to
}

// folderIn is the wheel's folder below a cache's root.
func (w wheel) folderIn(root string) string {
	return filepath.Join(root, "runtime", strings.TrimSuffix(w.file, ".whl"))
}

func (w wheel) installed(root string) bool {
	return w.allIn(w.folderIn(root))
}

func (w wheel) allIn(dir string) bool {
	return !slices.ContainsFunc(w.libraries, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err != nil
	})
}

// cached is the wheel's folder in the user's cache, or empty if it is not there.
func (w wheel) cached() string {
	if root, err := disk.CachePath(); err == nil && w.installed(root) {
		return w.folderIn(root)
	}
	return ""
}

// install returns the wheel's folder below root, and downloads it if need be.
func (w wheel) install(ctx context.Context, root string, offline bool, log io.Writer) (string, error) {
	dir := w.folderIn(root)
	if w.installed(root) {
		return dir, nil
	}
	if offline {
		return "", fmt.Errorf("%s is not in %s and downloads are off; run modbias fetch on a connected machine and set MODBIAS_CACHE to a copy of its folder, or %s",
			w.title, root, w.wayOut)
	}
	index := cmp.Or(os.Getenv("PIP_INDEX_URL"), "https://pypi.org/simple")
	address, err := findOnIndex(ctx, index, w.project, w.file, w.wayOut)
	if err != nil {
		return "", err
	}
	file := download.File{Name: w.title, URL: address, Size: w.size, Digest: w.sha256}
	return dir, file.Use(ctx, filepath.Dir(dir), log, func(archive *os.File) error { return w.unpack(archive, dir) })
}

func (w wheel) unpack(archive io.ReaderAt, dir string) error {
	zipped, err := zip.NewReader(archive, w.size)
	if err != nil {
		return fmt.Errorf("%s: %w", w.file, err)
	}
	var names []string
	for _, f := range zipped.File { // the licences are unpacked too, so that they go wherever the folder is copied
		if strings.HasPrefix(strings.ToLower(path.Base(f.Name)), "license") && !f.FileInfo().IsDir() {
			names = append(names, f.Name)
		}
	}
	for _, library := range w.libraries {
		names = append(names, path.Join(w.folder, library))
	}
	for _, name := range names {
		to := filepath.Join(dir, path.Base(name))
		err := disk.Write(to, func(dst io.Writer) error {
			src, err := zipped.Open(name)
			if err != nil {
				return fmt.Errorf("%s: %w", w.file, err)
			}
			defer src.Close()
			sum := sha256.New()
			if _, err = io.Copy(io.MultiWriter(dst, sum), src); err != nil {
				return err
			}
			return disk.Record(to, hex.EncodeToString(sum.Sum(nil)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
