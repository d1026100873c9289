// Package stored reads the features of a finished run. It needs neither the model nor the runtime.
package stored

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/internal/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Features is a run's part of a feature store. It is safe for concurrent use.
type Features struct {
	Positions [2]int // of each tower

	run     *run.Run
	shelves [2]*store.Shelf
}

// Open opens the run's store or, if dir is not empty, the one that it has moved to.
func Open(r *run.Run, dir string) (*Features, error) {
	info := r.Info
	if info.Features.Dir == "" {
		return nil, fmt.Errorf("%s was made from predictions and has no features; run analyze with a model to get them", r.Dir)
	}
	dir = cmp.Or(dir, r.FeaturesDir())
	s, err := store.Open(dir, store.Identity{Model: info.Model.Hash, Precision: info.Precision, Encoding: info.Features.Encoding})
	if err != nil {
		return nil, err
	}
	f := &Features{run: r}
	for m, id := range []string{info.Features.ImageBasis, info.Features.TextBasis} {
		basis, err := s.Basis(features.Modality(m))
		if err == nil && (basis == nil || basis.ID != id) {
			err = fmt.Errorf("the features of %s are not in %s; name the folder that they moved to with --store, or run analyze again", r.Dir, dir)
		}
		if err == nil {
			f.Positions[m] = basis.Positions
			f.shelves[m], err = s.Shelf(features.Modality(m), id)
		}
		if err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

// Item reads the features of a sample's image or caption.
func (f *Features) Item(s *run.Sample, m features.Modality) (features.Item, error) {
	return f.shelves[m].Get(Key(s, m))
}

// Masked tells whether all samples have the masked passes, which only the causal view needs.
func (f *Features) Masked(m features.Modality) bool {
	for i := range f.run.Samples {
		if !f.shelves[m].Lists(Key(&f.run.Samples[i], m), true) {
			return false
		}
	}
	return true
}

// Key is what the store knows a sample's image or caption by.
func Key(s *run.Sample, m features.Modality) store.Hash {
	hash := store.CaptionHash(s.Text)
	if m == features.Image {
		decoded, _ := hex.DecodeString(s.ImageHash) // a wrong hash finds no record
		copy(hash[:], decoded)
	}
	return hash
}

// Pair reads both.
func (f *Features) Pair(s *run.Sample) (pair features.Pair, err error) {
	if pair[features.Image], err = f.Item(s, features.Image); err == nil {
		pair[features.Text], err = f.Item(s, features.Text)
	}
	return pair, err
}

// Flow gives each of a pair's tokens its flow toward the sample's class. The run must have the flow view.
func (f *Features) Flow(s *run.Sample, pair *features.Pair) [2][]float64 {
	classes := f.run.Info.Classes
	return scoring.TokenFlow(f.run.Networks, pair, slices.Index(classes, s.Class), len(classes), s.Folds)
}

// Close closes the store.
func (f *Features) Close() {
	for _, shelf := range f.shelves {
		if shelf != nil {
			_ = shelf.Close() // nothing was written
		}
	}
}
