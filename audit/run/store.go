package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
)

// Store is a run's part of a feature store. It is safe for concurrent use.
type Store struct {
	Positions [2]int // of each tower

	run     *Run
	records [2]*store.Records
}

// FindStore returns the folder of a run's store: dir if that is not empty, and else the first place that has the run's
// features, relative to the run or where the run last saw them. If none has, it returns the latter.
func FindStore(r *Run, dir string) string {
	recorded := r.FeaturesDir()
	if dir != "" || !filepath.IsAbs(r.Info.Features.Dir) {
		return cmp.Or(dir, recorded)
	}
	found, _ := Search(r.Dir, recorded, func(candidate string) bool { return store.Exists(candidate) && StoreServes(r, candidate) })
	return found
}

// StoreServes tells whether a store lists all of a run's features.
func StoreServes(r *Run, dir string) bool {
	f, err := OpenStore(r, dir)
	if err != nil {
		return false
	}
	defer f.Close()
	return f.lists(features.Image, false) && f.lists(features.Text, false)
}

// OpenStore opens the run's store, wherever FindStore finds it.
func OpenStore(r *Run, dir string) (*Store, error) {
	info := r.Info
	if info.Features.Dir == "" {
		return nil, fmt.Errorf("%s was made from predictions and has no features; run analyze with a model to get them", r.Dir)
	}
	dir = FindStore(r, dir)
	s, err := store.Open(dir, store.Identity{
		Model: info.Model.Hash, Precision: info.Precision, FeatureVersion: info.Features.Version, Masking: info.Features.Masking, Stretched: info.Features.Stretched,
	})
	if err != nil {
		return nil, err
	}
	f := &Store{run: r}
	for m, id := range []string{info.Features.ImageBasis, info.Features.TextBasis} {
		basis, err := s.Basis(features.Modality(m))
		if err == nil && (basis == nil || basis.ID != id) {
			err = fmt.Errorf("the features of %s are not in %s; name the folder that they moved to with --store, or run analyze again", r.Dir, dir)
		}
		if err == nil {
			f.Positions[m] = basis.Positions
			f.records[m], err = s.Records(features.Modality(m), id)
		}
		if err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

// Stored reads the features of a sample's pictures, or of its text, as the store has them.
func (f *Store) Stored(s *Sample, m features.Modality) (features.Item, error) {
	return f.records[m].Joined(f.keys(s, m), [2][][2]int{features.Text: s.Windows}[m])
}

// Item is Stored, with the tokens as the run's networks saw them.
func (f *Store) Item(s *Sample, m features.Modality) (features.Item, error) {
	it, err := f.Stored(s, m)
	if err == nil && f.run.TokenBases != nil {
		it = f.run.TokenBases[m].Project(it)
	}
	return it, err
}

// Embeddings reads those of a sample's whole image and whole caption.
func (f *Store) Embeddings(s *Sample) (pair [2][]float32, err error) {
	for m := range pair {
		it, err := f.Stored(s, features.Modality(m))
		if err != nil {
			return pair, err
		}
		pair[m] = slices.Clone(it.Whole) // a record's values share one array, which its tokens make large
	}
	return pair, nil
}

// Draw takes up to n of the run's samples at random, by their content alone, and reads their embeddings, by modality.
func (f *Store) Draw(ctx context.Context, n int) (samples []*Sample, embeddings [2][][]float32, err error) {
	all := f.run.Samples
	for _, i := range seeded.Order(0, "embeddings", len(all), func(i int) string { return all[i].ImageHash + all[i].Text })[:min(n, len(all))] {
		samples = append(samples, &all[i])
	}
	embeddings = [2][][]float32{make([][]float32, len(samples)), make([][]float32, len(samples))}
	return samples, embeddings, parallel.For(ctx, len(samples), func(k int) error {
		pair, err := f.Embeddings(samples[k])
		embeddings[features.Image][k], embeddings[features.Text][k] = pair[features.Image], pair[features.Text]
		return err
	})
}

// Textured tells whether all samples' images have their texture.
func (f *Store) Textured() bool {
	return f.all(features.Image, func(key store.Hash) bool { return f.records[features.Image].Texture(key) != nil })
}

// Masked tells whether all samples have the masked passes, which only the causal view needs.
func (f *Store) Masked(m features.Modality) bool { return f.lists(m, true) }

func (f *Store) lists(m features.Modality, masked bool) bool {
	return f.all(m, func(key store.Hash) bool { return f.records[m].Lists(key, masked) })
}

func (f *Store) all(m features.Modality, holds func(store.Hash) bool) bool {
	for i := range f.run.Samples {
		for _, key := range f.keys(&f.run.Samples[i], m) {
			if !holds(key) {
				return false
			}
		}
	}
	return true
}

// keys is store.Keys, but for a run from before captions without spaces were split. That keeps the records that it had.
func (f *Store) keys(s *Sample, m features.Modality) []store.Hash {
	if m == features.Text && s.Windows == nil && !f.run.Info.Features.Unspaced {
		return []store.Hash{store.UnsplitCaptionHash(s.Text)}
	}
	return store.Keys(new(s.AsRead()), m)
}

// Pair reads the features of a sample's image and caption.
func (f *Store) Pair(s *Sample) (pair features.Pair, err error) {
	if pair[features.Image], err = f.Item(s, features.Image); err == nil {
		pair[features.Text], err = f.Item(s, features.Text)
	}
	return pair, err
}

// Flow gives each of a pair's tokens its flow toward the sample's class. The run must have the flow view.
func (f *Store) Flow(s *Sample, pair *features.Pair) [2][]float64 {
	classes := f.run.Info.Classes
	return scoring.TokenFlow(f.run.Networks, pair, slices.Index(classes, s.Class), len(classes), s.Folds)
}

// Close closes the store.
func (f *Store) Close() {
	for _, records := range f.records {
		if records != nil {
			_ = records.Close() // nothing was written
		}
	}
}
