package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	segmentSuffix = ".seg"
	// wholeSuffix ends the segments whose records lack the masked passes. Releases that know of none pass them over.
	wholeSuffix = ".whole"
)

// Records holds one modality's features in one basis: those that were there when it was opened, and those put since.
// It is safe for concurrent use.
type Records struct {
	store  *Store
	prefix string
	exact  bool

	mu       sync.RWMutex
	segments []*os.File
	own      map[string]*segment // by suffix: those that this value appends to
	main     index
	more     index // of the features that were added to them
}

type segment struct {
	*os.File
	size int64
}

// Records indexes the features that were projected with the basis of the given ID, or the Unprojected ones.
func (s *Store) Records(m features.Modality, basis string) (*Records, error) {
	rs := &Records{
		store: s, prefix: m.String() + "-" + basis + "-", exact: basis == Unprojected,
		main: newIndex(), more: newIndex(), own: map[string]*segment{},
	}
	entries, err := os.ReadDir(s.dir)
	for _, e := range entries {
		if err == nil && strings.HasPrefix(e.Name(), rs.prefix) && slices.Contains([]string{segmentSuffix, wholeSuffix, moreSuffix}, filepath.Ext(e.Name())) {
			err = rs.add(filepath.Join(s.dir, e.Name()))
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_ = rs.Close()
		return nil, fmt.Errorf("cannot read the feature store: %w; name another folder with --features", err)
	}
	return rs, nil
}

func (rs *Records) add(path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // another process has just discarded it
		return nil
	}
	if err != nil {
		return err
	}
	rs.segments = append(rs.segments, f)
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return scan(f, info.Size(), func(h header, offset int64) { rs.note(f, h, offset) })
}

func (rs *Records) note(segment *os.File, h header, offset int64) {
	p := place{segment, offset + headerSize, h.length, h.sum}
	if strings.HasSuffix(segment.Name(), moreSuffix) {
		rs.more.add(h.hash, p)
	} else {
		rs.main.add(h.hash, p)
	}
}

func (p place) masked() bool { return strings.HasSuffix(p.segment.Name(), segmentSuffix) }

// places lists the copies of a record: those with the masked passes and then, unless these are required, the others.
func (rs *Records) places(hash Hash, masked bool) (places []place) {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	var whole []place
	for _, p := range rs.main.all(hash) {
		if p.masked() {
			places = append(places, p)
		} else if !masked {
			whole = append(whole, p)
		}
	}
	return append(places, whole...)
}

// firstIntact reads the body of the first copy that matches its checksum. It returns nil if none does.
func firstIntact(places []place) []byte {
	for _, p := range places {
		body := make([]byte, p.length)
		if _, err := p.segment.ReadAt(body, p.offset); err == nil && checksum(body) == p.sum {
			return body
		}
	}
	return nil
}

// Lists tells, without reading it, whether there is a record for hash; if masked, one with the masked passes.
func (rs *Records) Lists(hash Hash, masked bool) bool { return rs.places(hash, masked) != nil }

// Check reads the record for hash, and tells whether it is intact or damaged. It is neither if there is none.
func (rs *Records) Check(hash Hash, masked bool) (intact, damaged bool) {
	places := rs.places(hash, masked)
	intact = firstIntact(places) != nil
	return intact, places != nil && !intact
}

// Get reads a record, with all that has been added to it.
func (rs *Records) Get(hash Hash) (features.Item, error) {
	it, ok := decodeBody(firstIntact(rs.places(hash, false)))
	if !ok {
		return it, fmt.Errorf("the feature store %s lacks features of this run, or they are damaged; run analyze again to encode them", rs.store.root)
	}
	it.Texture = rs.Texture(hash)
	return it, nil
}

// Hashes lists what there are records for, in no order.
func (rs *Records) Hashes() (all []Hash) {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	for hash := range rs.main.first {
		all = append(all, hash)
	}
	return all
}

// Put appends a record. Once it returns, the record outlives the process.
func (rs *Records) Put(hash Hash, it features.Item) error {
	// Texture goes first, so that a reader who finds the record finds that too.
	if it.Texture != nil {
		if err := rs.PutTexture(hash, it.Texture); err != nil {
			return err
		}
	}
	suffix := segmentSuffix
	if it.Core == nil {
		suffix = wholeSuffix
	}
	return rs.append(suffix, encodeRecord(hash, it, rs.exact))
}

func (rs *Records) append(suffix string, record []byte) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.own[suffix] == nil {
		if err := rs.store.create(); err != nil {
			return err
		}
		f, err := os.OpenFile(filepath.Join(rs.store.dir, rs.prefix+rand.Text()+suffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return disk.Explain(rs.store.root, err)
		}
		rs.own[suffix] = &segment{File: f}
		rs.segments = append(rs.segments, f)
	}
	own := rs.own[suffix]
	if _, err := own.WriteAt(record, own.size); err != nil {
		return disk.Explain(rs.store.root, err)
	}
	h, _ := parseHeader(record)
	rs.note(own.File, h, own.size)
	own.size += int64(len(record))
	return nil
}

// Discard deletes the segments. Close must still be called.
func (rs *Records) Discard() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, f := range rs.segments {
		_ = os.Remove(f.Name()) // what stays only takes up room
	}
}

// Sync flushes what was put to the disk, where other machines see it too.
func (rs *Records) Sync() (err error) {
	rs.mu.RLock()
	defer rs.mu.RUnlock()
	for _, own := range rs.own {
		err = cmp.Or(err, disk.Explain(rs.store.root, own.Sync()))
	}
	return err
}

// Close syncs the records and closes their files.
func (rs *Records) Close() error {
	err := rs.Sync()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, f := range rs.segments {
		_ = f.Close()
	}
	rs.own, rs.segments = map[string]*segment{}, nil
	rs.main, rs.more = newIndex(), newIndex() // they grow with the store
	return err
}

// place is where a record's body lies.
type place struct {
	segment     *os.File
	offset      int64
	length, sum uint32
}

// index finds records by their hash. Nearly all have one copy, so further ones are kept apart, which saves memory.
type index struct {
	first  map[Hash]place
	spares map[Hash][]place
}

func newIndex() index { return index{map[Hash]place{}, map[Hash][]place{}} }

func (x index) add(hash Hash, p place) {
	if _, seen := x.first[hash]; seen {
		x.spares[hash] = append(x.spares[hash], p)
	} else {
		x.first[hash] = p
	}
}

func (x index) all(hash Hash) []place {
	first, listed := x.first[hash]
	if !listed {
		return nil
	}
	return append([]place{first}, x.spares[hash]...)
}
