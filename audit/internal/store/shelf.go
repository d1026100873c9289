package store

import (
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

const segmentSuffix = ".seg"

// Shelf holds one modality's features in one basis: those that were there when it was opened, and those put since.
// It is safe for concurrent use.
type Shelf struct {
	store  *Store
	prefix string
	exact  bool

	mu       sync.RWMutex
	segments []*os.File
	own      *os.File // the segment that this shelf appends to, once it has one
	ownSize  int64
	index    map[Hash]place
	spares   map[Hash][]place // further copies, which matter if the first is damaged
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
		index: map[Hash]place{}, spares: map[Hash][]place{},
	}
	entries, err := os.ReadDir(s.dir)
	for _, e := range entries {
		if err == nil && strings.HasPrefix(e.Name(), sh.prefix) && strings.HasSuffix(e.Name(), segmentSuffix) {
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

// body reads the first copy of a record that is intact. listed tells whether there is any copy.
func (sh *Shelf) body(hash Hash) (body []byte, listed bool) {
	sh.mu.RLock()
	first, listed := sh.index[hash]
	places := slices.Concat([]place{first}, sh.spares[hash])
	sh.mu.RUnlock()
	if !listed {
		return nil, false
	}
	for _, p := range places {
		body = make([]byte, p.length)
		if _, err := p.segment.ReadAt(body, p.offset); err == nil && checksum(body) == p.sum {
			return body, true
		}
	}
	return nil, true
}

// Check tells whether the shelf has an intact record for hash, or else a damaged one.
func (sh *Shelf) Check(hash Hash) (intact, damaged bool) {
	body, listed := sh.body(hash)
	return body != nil, listed && body == nil
}

// Get reads a record.
func (sh *Shelf) Get(hash Hash) (features.Item, error) {
	body, _ := sh.body(hash)
	it, ok := decodeBody(body)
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
	if sh.own == nil {
		if err := sh.store.create(); err != nil {
			return err
		}
		f, err := os.OpenFile(filepath.Join(sh.store.dir, sh.prefix+rand.Text()+segmentSuffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return atomicfile.Explain(sh.store.root, err)
		}
		sh.own, sh.segments = f, append(sh.segments, f)
	}
	if _, err := sh.own.WriteAt(record, sh.ownSize); err != nil {
		return atomicfile.Explain(sh.store.root, err)
	}
	h, _ := parseHeader(record)
	sh.note(sh.own, h, sh.ownSize)
	sh.ownSize += int64(len(record))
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

// Close flushes what was put to the disk.
func (sh *Shelf) Close() (err error) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if sh.own != nil {
		err = atomicfile.Explain(sh.store.root, sh.own.Sync())
	}
	for _, f := range sh.segments {
		_ = f.Close()
	}
	sh.own, sh.segments = nil, nil
	return err
}
