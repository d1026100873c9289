// Package store keeps features by the hash of the image or caption that they describe.
//
// Any number of processes may fill one store at once. Each appends checksummed records to a segment file of its
// own, so there are no locks, and a crash costs only the record that was being written.
//
//	store.json                       the format's version
//	MODELHASH-PRECISION-VERSION/     one for each encoder; -head follows for --masking head, and -stretched for CLIP
//	  encoder.json                   its identity, and the runtime and device that made the first features
//	  image.basis, text.basis        the token bases, each after its SHA-256
//	  image-BASIS-RANDOM.seg         records, as record.go lays them out; likewise for text
//	  image-BASIS-RANDOM.whole       records without the masked passes
//	  image-BASIS-RANDOM.more        what has been added to records, as sections.go lays it out
//	  image-BASIS.inputs             in format 1, the hashes of what a basis was fitted on
//
// A record's key is CaptionHash for a caption, and dataset.Image.Key for an image.
package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/script"
)

// Format is the version of the layout and of the records.
const Format = 2

const (
	markerFile   = "store.json"
	identityFile = "encoder.json"
)

// Hash is the SHA-256 of an image file or of a caption.
type Hash = [sha256.Size]byte

// CaptionHash is what the store knows a caption by. Earlier versions cut captions into words only at spaces, so one
// in a script that has none gets another hash than it had then, and its old record stays for the runs that used it.
func CaptionHash(text string) Hash {
	const mark = "\xffword boundaries\x00" // it is not UTF-8, so no caption begins with it
	if script.HasBreaks(text) {
		return UnsplitCaptionHash(mark + text)
	}
	return UnsplitCaptionHash(text)
}

// UnsplitCaptionHash finds the record of a caption that was cut into words only at its spaces.
func UnsplitCaptionHash(text string) Hash { return sha256.Sum256([]byte(text)) }

// Identity is everything that features depend on, beside their input and the basis.
type Identity struct {
	Model          string `json:"model_hash"`
	Precision      string `json:"precision"`
	FeatureVersion int    `json:"encoding"`
	Masking        string `json:"masking,omitempty"`   // as in run.Features
	Stretched      bool   `json:"stretched,omitempty"` // likewise
}

// String describes the encoder to a user.
func (id Identity) String() string {
	text := fmt.Sprintf("model %.8s in %s", id.Model, id.Precision)
	if id.Outdated() {
		text += " of an earlier release"
	}
	if id.Stretched {
		text += " on uncropped pictures"
	}
	if id.Masking != "" {
		text += " with --masking " + id.Masking
	}
	return text
}

// Outdated says that this release computes the features otherwise. They can be read, but not added to.
func (id Identity) Outdated() bool { return id.FeatureVersion < features.VersionIn(id.Precision) }

// Store is the part of a store folder that one encoder has made. Other encoders' features lie beside it.
type Store struct {
	root, dir string
	identity  Identity
	// Runtime and Device are the version of ONNX Runtime and the device that made the first features. A writer sets
	// them before it writes.
	Runtime, Device string
}

type encoder struct {
	Identity
	Runtime string `json:"runtime"`
	Device  string `json:"device,omitempty"`
}

func readEncoder(dir string) (e encoder, ok bool) {
	data, _ := os.ReadFile(filepath.Join(dir, identityFile))
	ok = json.Unmarshal(data, &e) == nil
	return e, ok
}

type marker struct {
	Format int `json:"format"`
}

// Open checks a store's version. It writes nothing: the folder is made with the first features.
func Open(root string, id Identity) (*Store, error) {
	dir := filepath.Join(root, fmt.Sprintf("%.16s-%s-%d", id.Model, id.Precision, id.FeatureVersion))
	if id.Masking != "" {
		dir += "-" + id.Masking
	}
	if id.Stretched {
		dir += "-stretched"
	}
	first, _ := readEncoder(dir)
	s := &Store{root, dir, id, first.Runtime, first.Device}
	path := filepath.Join(root, markerFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the feature store: %w; name another folder with --features", err)
	}
	var m marker
	if err := json.Unmarshal(data, &m); err != nil || m.Format < 1 {
		return nil, fmt.Errorf("%s is not a feature store's; name another folder with --features", path)
	}
	if m.Format > Format {
		return nil, fmt.Errorf("the feature store %s has format %d and this modbias reads up to %d; upgrade modbias, or name another folder with --features",
			root, m.Format, Format)
	}
	return s, nil
}

// Identity says whose features these are.
func (s *Store) Identity() Identity { return s.identity }

// Root is the store's folder.
func (s *Store) Root() string { return s.root }

// Dir is the folder within it that holds this encoder's features.
func (s *Store) Dir() string { return s.dir }

// Others describes the other encoders that have features in the folder.
func (s *Store) Others() (others []Identity) {
	entries, _ := os.ReadDir(s.root)
	for _, e := range entries {
		if other, ok := readEncoder(filepath.Join(s.root, e.Name())); ok && other.Identity != s.identity {
			others = append(others, other.Identity)
		}
	}
	return others
}

// Holds tells whether a resolved path is one of a feature store's files.
func Holds(path string) bool {
	dir := filepath.Dir(path)
	_, amongFeatures := readEncoder(dir)
	return amongFeatures || filepath.Base(path) == markerFile && Exists(dir)
}

// Exists tells whether a folder is a feature store.
func Exists(root string) bool {
	data, _ := os.ReadFile(filepath.Join(root, markerFile))
	var m marker
	return json.Unmarshal(data, &m) == nil && m.Format > 0
}

func (s *Store) create() error {
	once := func(path string, v any) error {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		data, err := json.Marshal(v)
		if err != nil {
			return err
		}
		return disk.WriteOnce(path, append(data, '\n'))
	}
	if err := once(filepath.Join(s.root, markerFile), marker{Format}); err != nil {
		return err
	}
	return once(filepath.Join(s.dir, identityFile), encoder{s.identity, s.Runtime, s.Device})
}
