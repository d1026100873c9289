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

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/models/features"
)

const (
	segmentSuffix = ".seg"
	// wholeSuffix ends the segments whose records lack the masked passes. Releases that know of none pass them over.
	wholeSuffix = ".whole"
)

// Shelf holds one modality's features in one basis: those that were there when it was opened, and those put since.
// It is safe for concurrent use.
type Shelf struct {
	store  *Store
	prefix string
	exact  bool

	mu       sync.RWMutex
	segments []*os.File
	own      map[string]*segment // by suffix: those that this shelf appends to
	index    map[Hash]place
	spares   map[Hash][]place // further copies, which matter if the first is damaged
}

type segment struct {
	*os.File
	size int64
}

type place struct {
	segment     *os.File
	offset      int64 // of the body
	length, sum uint32
}

// Shelf indexes the features that were projected with the basis of the given ID, or the Unprojected ones.
func (s *Store) Shelf(m features.Modality, basis string) (*Shelf, error) {
	sh := &Shelf{
		store: s, prefix: m.String() + "-" + basis + "-", exact: basis == Unprojected,
		index: map[Hash]place{}, spares: map[Hash][]place{}, own: map[string]*segment{},
	}
	entries, err := os.ReadDir(s.dir)
	for _, e := range entries {
		if err == nil && strings.HasPrefix(e.Name(), sh.prefix) && slices.Contains([]string{segmentSuffix, wholeSuffix}, filepath.Ext(e.Name())) {
			err = sh.add(filepath.Join(s.dir, e.Name()))
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_ = sh.Close()
		return nil, fmt.Errorf("cannot read the feature store: %w; name another folder with --features", err)
	}
	return sh, nil
}

func (sh *Shelf) add(path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) { // another process has just discarded it
		return nil
	}
	if err != nil {
		return err
	}
	sh.segments = append(sh.segments, f)
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return scan(f, info.Size(), func(h header, offset int64) { sh.note(f, h, offset) })
}

func (sh *Shelf) note(segment *os.File, h header, offset int64) {
	p := place{segment, offset + headerSize, h.length, h.sum}
	if _, seen := sh.index[h.hash]; seen {
		sh.spares[h.hash] = append(sh.spares[h.hash], p)
	} else {
		sh.index[h.hash] = p
	}
}

func (p place) masked() bool { return strings.HasSuffix(p.segment.Name(), segmentSuffix) }

// places lists the copies of a record: those with the masked passes and then, unless these are required, the others.
func (sh *Shelf) places(hash Hash, masked bool) (places []place) {
	sh.mu.RLock()
	defer sh.mu.RUnlock()
	first, listed := sh.index[hash]
	if !listed {
		return nil
	}
	var whole []place
	for _, p := range append([]place{first}, sh.spares[hash]...) {
		if p.masked() {
			places = append(places, p)
		} else if !masked {
			whole = append(whole, p)
		}
	}
	return append(places, whole...)
}

// firstIntact reads the body of the first copy that is, or returns nil.
func firstIntact(places []place) []byte {
	for _, p := range places {
		body := make([]byte, p.length)
		if _, err := p.segment.ReadAt(body, p.offset); err == nil && checksum(body) == p.sum {
			return body
		}
	}
	return nil
}

// Lists tells, without reading it, whether the shelf has a record for hash; if masked, one with the masked passes.
func (sh *Shelf) Lists(hash Hash, masked bool) bool { return sh.places(hash, masked) != nil }

// Check tells whether the record that Lists speaks of is intact, or else damaged.
func (sh *Shelf) Check(hash Hash, masked bool) (intact, damaged bool) {
	places := sh.places(hash, masked)
	intact = firstIntact(places) != nil
	return intact, places != nil && !intact
}

// Get reads a record.
func (sh *Shelf) Get(hash Hash) (features.Item, error) {
	it, ok := decodeBody(firstIntact(sh.places(hash, false)))
	if !ok {
		return it, fmt.Errorf("the feature store %s lacks features of this run, or they are damaged; run analyze again to encode them", sh.store.root)
	}
	return it, nil
}

// Hashes lists what the shelf has records for, in no order.
func (sh *Shelf) Hashes() (all []Hash) {
	sh.mu.RLock()
	defer sh.mu.RUnlock()
	for hash := range sh.index {
		all = append(all, hash)
	}
	return all
}

// Put appends a record. Once it returns, the record outlives the process.
func (sh *Shelf) Put(hash Hash, it features.Item) error {
	record := encodeRecord(hash, it, sh.exact)
	sh.mu.Lock()
	defer sh.mu.Unlock()
	suffix := segmentSuffix
	if it.Core == nil {
		suffix = wholeSuffix
	}
	if sh.own[suffix] == nil {
		if err := sh.store.create(); err != nil {
			return err
		}
		f, err := os.OpenFile(filepath.Join(sh.store.dir, sh.prefix+rand.Text()+suffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return atomicfile.Explain(sh.store.root, err)
		}
		sh.own[suffix], sh.segments = &segment{File: f}, append(sh.segments, f)
	}
	own := sh.own[suffix]
	if _, err := own.WriteAt(record, own.size); err != nil {
		return atomicfile.Explain(sh.store.root, err)
	}
	h, _ := parseHeader(record)
	sh.note(own.File, h, own.size)
	own.size += int64(len(record))
	return nil
}

// Discard deletes the shelf's segments. Close must still be called.
func (sh *Shelf) Discard() {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for _, f := range sh.segments {
		_ = os.Remove(f.Name()) // what stays only takes up room
	}
}

// Sync flushes what was put to the disk, where other machines see it too.
func (sh *Shelf) Sync() (err error) {
	sh.mu.RLock()
	defer sh.mu.RUnlock()
	for _, own := range sh.own {
		err = cmp.Or(err, atomicfile.Explain(sh.store.root, own.Sync()))
	}
	return err
}

// Close syncs the shelf and closes its files.
func (sh *Shelf) Close() error {
	err := sh.Sync()
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for _, f := range sh.segments {
		_ = f.Close()
	}
	sh.own, sh.segments = map[string]*segment{}, nil
	return err
}
