package table

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/safe"
)

// A WebDataset shard is a tar file in which each sample is a run of files with one key: 0001.jpg, 0001.txt, 0001.json.
// Names are only ever compared, and links are passed over, so nothing in a shard can lead outside it.

const (
	maxSample = 256 << 20 // bytes in the files of one key, which are held in memory
	tarBlock  = 512
)

func isTar(head []byte) bool {
	const markAt = 257
	return len(head) > markAt && startsWith("ustar\x00", "ustar  \x00")(head[markAt:])
}

// member is a file in a shard.
type member struct {
	*tar.Header
	key, kind string // its name before and after the first dot
	offset    int64
	content   []byte
}

func (m member) isImage() bool { return HasImageEnding("." + m.kind) }
func (m member) isJSON() bool  { return m.kind == "json" || strings.HasSuffix(m.kind, ".json") }

// isText reports whether the file is one cell, under the name of its kind.
func (m member) isText() bool {
	return slices.Contains([]string{".txt", ".text", ".caption", ".cls", ".class", ".label"}, path.Ext("."+m.kind))
}

// samples yields the files of each key, and then io.EOF. whole is false if they were too large to be read.
type samples func() (members []member, whole bool, err error)

func (t *Table) startWebDataset(in input, _ Hints) error {
	t.Format = "tar"
	t.Family = "WebDataset"
	t.rewrite = rewriteShard
	return t.startSamples(func() samples { return newShard(in).sample }, func(row *Row, m member) {
		image := Embedded{Content: m.content}
		if in.compression == "" {
			image.Path = t.spanOf(m.offset, len(m.content))
		}
		row.embed(imageColumn, image)
	})
}

const imageColumn = 0

// startSamples makes columns of the key, the image, each kind of text file, and each field of the JSON files.
func (t *Table) startSamples(open func() samples, addImage func(*Row, member)) error {
	fields := fieldSet{}
	fields.add("image")
	trial := open()
	for range columnWindow {
		members, _, err := trial()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		for _, m := range members {
			if m.isText() {
				fields.add(m.kind)
			} else if m.isJSON() {
				fields.add(keys(m.object())...)
			}
		}
	}

	next := open()
	line := 0
	t.next = func() (Row, error) {
		members, whole, err := next()
		if err != nil {
			return Row{}, err
		}
		line++
		row := Row{Line: line, Cells: make([]string, len(fields.names)), members: members}
		if whole {
			fillFromFiles(&row, fields, addImage)
		} else {
			row.Fault = fmt.Sprintf("its files are larger than the limit of %d MiB", maxSample>>20)
		}
		row.Cells = append(row.Cells, members[0].key)
		return row, nil
	}
	return t.setKeyedColumns(fields.names)
}

func fillFromFiles(row *Row, fields fieldSet, addImage func(*Row, member)) {
	for _, m := range row.members {
		if m.isJSON() {
			fields.fill(row, m.object())
		}
	}
	row.Cells[imageColumn] = "" // a JSON field of that name could be any path
	delete(row.nested, imageColumn)
	for _, m := range row.members {
		column, known := fields.places[m.kind]
		switch {
		case m.isImage():
			addImage(row, m)
		case m.isText() && known:
			row.Cells[column] = string(m.content)
		}
	}
}

// object is a JSON file's content. Past a limit it is empty, which is not valid JSON.
func (m member) object() []byte {
	var filter jsonFilter
	object, err := filter.apply(nil, []byte(Trim(string(m.content))))
	if err != nil || len(object) > maxLine {
		return nil
	}
	return object
}

// shard reads a tar file sample by sample.
type shard struct {
	source  *counter
	archive *tar.Reader
	ahead   *member // its header has been read, and its content has not
	end     int64   // of the last entry's content
	seen    map[string]bool
}

func newShard(in input) *shard {
	source := &counter{r: bufio.NewReaderSize(in.open(), 1<<16)}
	return &shard{source: source, archive: tar.NewReader(source), seen: map[string]bool{}}
}

func (s *shard) sample() (members []member, whole bool, err error) {
	m, err := s.peek()
	if err != nil {
		return nil, false, err
	}
	key := m.key
	if s.seen[key] {
		return nil, false, fmt.Errorf("the files of the sample %s do not lie together; pack them in order, as tar --sort=name does", safe.Short(key))
	}
	s.seen[key] = true
	room := int64(maxSample)
	for err == nil && m.key == key {
		s.ahead = nil
		room = max(-1, room-tarBlock-min(m.Size, maxSample))
		if room >= 0 {
			m.content = make([]byte, m.Size)
			if _, err := io.ReadFull(s.archive, m.content); err != nil {
				return nil, false, damaged("tar", err)
			}
		}
		if room >= 0 || members == nil {
			members = append(members, *m)
		}
		m, err = s.peek()
	}
	if errors.Is(err, io.EOF) {
		err = nil // the next call meets it again
	}
	return members, room >= 0, err
}

// peek finds the next file that belongs to a sample.
func (s *shard) peek() (*member, error) {
	for s.ahead == nil {
		header, err := s.archive.Next()
		switch {
		case errors.Is(err, io.EOF) && s.source.n-s.end >= tarBlock: // a whole archive ends in empty blocks
			return nil, io.EOF
		case errors.Is(err, errInflated):
			return nil, err
		case err != nil:
			return nil, damaged("tar", err)
		}
		s.end = s.source.n + header.Size
		folder, name := path.Split(strings.TrimPrefix(header.Name, "./"))
		key, kind, _ := strings.Cut(name, ".")
		if header.Typeflag == tar.TypeReg && key != "" && kind != "" { // macOS adds files that begin with a dot
			s.ahead = &member{Header: header, key: folder + key, kind: strings.ToLower(kind), offset: s.source.n}
		}
	}
	return s.ahead, nil
}

type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}
