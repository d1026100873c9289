package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Basis is a modality's token basis. Its ID names the records of the features that were projected with it.
type Basis struct {
	*features.Basis
	ID string
}

// Unprojected names the records in which a store of format 1 kept features until a basis had been fitted on them.
const Unprojected = "unprojected"

func (s *Store) basisPath(m features.Modality) string {
	return filepath.Join(s.dir, m.String()+".basis")
}

// Basis returns a modality's basis, or nil if there is none. A damaged one counts as none, and Publish replaces it.
func (s *Store) Basis(m features.Modality) (*Basis, error) {
	data, err := os.ReadFile(s.basisPath(m))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the feature store: %w", err)
	}
	return decodeBasis(data), nil
}

func (s *Store) inputsPath(m features.Modality, id string) string {
	return filepath.Join(s.dir, m.String()+"-"+id+".inputs")
}

// Inputs lists what a basis was fitted on. The fixed basis has none.
func (s *Store) Inputs(m features.Modality, b *Basis) (inputs []Hash) {
	data, _ := os.ReadFile(s.inputsPath(m, b.ID))
	for ; len(data) >= sha256.Size; data = data[sha256.Size:] {
		inputs = append(inputs, Hash(data))
	}
	return inputs
}

// Publish offers a basis. It returns the one that the store then has: of racing writers, the first one's.
func (s *Store) Publish(m features.Modality, b *features.Basis) (*Basis, error) {
	if err := s.create(); err != nil {
		return nil, err
	}
	data := encodeBasis(b)
	if old, err := os.ReadFile(s.basisPath(m)); err == nil && decodeBasis(old) == nil {
		_ = os.Remove(s.basisPath(m)) // if the damaged one stays, the check below says so
	}
	if err := disk.WriteOnce(s.basisPath(m), data); err != nil {
		return nil, err
	}
	adopted, err := s.Basis(m)
	if adopted == nil && err == nil {
		err = fmt.Errorf("%s does not read back as it was written; check the disk, or name another folder with --features", s.basisPath(m))
	}
	return adopted, err
}

// BasisID is the ID that a basis has in any store.
func BasisID(b *features.Basis) string { return basisID(Hash(encodeBasis(b))) }

// encodeBasis gives a basis's SHA-256, and then its sizes and values.
func encodeBasis(b *features.Basis) []byte {
	var body []byte
	for _, n := range []int{b.Positions, b.Hidden, b.Width, b.Items} {
		body = binary.LittleEndian.AppendUint32(body, uint32(n))
	}
	body = linalg.AppendFloat32(linalg.AppendFloat32(body, b.Mean), b.Axes)
	sum := sha256.Sum256(body)
	return append(sum[:], body...)
}

func decodeBasis(data []byte) *Basis {
	const sizes = 16
	if len(data) < sha256.Size+sizes {
		return nil
	}
	body := data[sha256.Size:]
	sum := sha256.Sum256(body)
	size := func(i int) int { return int(binary.LittleEndian.Uint32(body[4*i:])) }
	b := &features.Basis{Positions: size(0), Hidden: size(1), Width: size(2), Items: size(3)}
	values := linalg.FromFloat32(body[sizes:])
	if !bytes.HasPrefix(data, sum[:]) || len(values) != b.Hidden*(b.Positions+b.Width) {
		return nil
	}
	b.Mean, b.Axes = values[:b.Positions*b.Hidden], values[b.Positions*b.Hidden:]
	return &Basis{b, basisID(sum)}
}

func basisID(sum Hash) string { return fmt.Sprintf("%x", sum[:8]) }
