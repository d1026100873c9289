package table

import (
	"archive/tar"
	"bytes"
	"cmp"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// rewriteShard writes each sample's files as they were. A changed cell goes into the sample's JSON file.
func rewriteShard(w io.Writer, c change) (*Writer, error) {
	out := tar.NewWriter(w)
	return &Writer{Close: out.Close, Put: func(row Row, values ...string) error {
		members := row.members
		if cmp.Or(values...) != "" {
			members = withJSON(members, func(object []byte) []byte { return c.object(object, values) })
		}
		for _, m := range members {
			header := &tar.Header{Name: insideArchive(m.key) + "." + m.kind, Size: int64(len(m.content)), Mode: 0o644, ModTime: m.ModTime}
			if err := out.WriteHeader(header); err != nil {
				return err
			}
			if _, err := out.Write(m.content); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// withJSON edits a sample's JSON file, and gives it one if it has none.
func withJSON(members []member, edit func(object []byte) []byte) []member {
	members = slices.Clone(members)
	for i, m := range slices.Backward(members) { // of two JSON files, the later one counts
		if m.isJSON() && bytes.HasPrefix(m.object(), []byte("{")) {
			members[i].content = edit(m.object())
			return members
		}
	}
	added := member{Header: members[0].Header, key: members[0].key, kind: "json", content: edit([]byte("{}"))}
	return append(slices.DeleteFunc(members, member.isJSON), added)
}

// insideArchive keeps a shard that we write from holding a name that would leave the folder it is unpacked in.
func insideArchive(name string) string {
	if filepath.IsLocal(name) {
		return name
	}
	return strings.TrimPrefix(path.Clean("/"+name), "/")
}
