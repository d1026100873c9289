package testkit

import (
	"archive/tar"
	"compress/gzip"
	"io"
	"slices"
	"strings"
	"testing"
)

// Gzip compresses content.
func Gzip(t testing.TB, content string) string {
	var out strings.Builder
	w := Must(gzip.NewWriterLevel(&out, gzip.BestSpeed))(t)
	Must(io.WriteString(w, content))(t)
	OK(t, w.Close())
	return out.String()
}

// Tar packs files, each given as its name and then its content. A content such as "-> target" makes a link.
func Tar(t testing.TB, files ...string) string {
	var out strings.Builder
	w := tar.NewWriter(&out)
	for file := range slices.Chunk(files, 2) {
		if target, link := strings.CutPrefix(file[1], "-> "); link {
			OK(t, w.WriteHeader(&tar.Header{Name: file[0], Typeflag: tar.TypeSymlink, Linkname: target}))
			continue
		}
		OK(t, w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))}))
		Must(io.WriteString(w, file[1]))(t)
	}
	OK(t, w.Close())
	return out.String()
}
