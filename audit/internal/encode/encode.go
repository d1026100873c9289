// Package encode fills a feature store. Each image or caption is encoded once, however often it recurs, and the
// runtime is not even loaded if the store has them all.
package encode

import (
	"cmp"
	"context"
	"io"

	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Job is a model, a device and the store that they fill.
type Job struct {
	Model   *models.Model
	Target  engine.Target
	Store   *store.Store
	Batch   int
	Offline bool
	Log     io.Writer

	// These are set by Fill, for each modality that it has come to.
	Bases   [2]*store.Basis
	Shelves [2]*store.Shelf
	// Borrowed says that a basis was fitted mostly on other data, or on little of this.
	Borrowed bool

	encoder *models.Encoder
}

// Key is what the store knows a sample's image or caption by.
func Key(s *dataset.Sample, m features.Modality) store.Hash {
	if m == features.Image {
		return s.Image.Hash
	}
	return store.CaptionHash(s.Text)
}

// Fill encodes what the store lacks of the needed samples. A new store's bases are drawn from all samples.
// It returns the images that turned out to be unusable.
func (j *Job) Fill(ctx context.Context, all, needed []*dataset.Sample) (map[store.Hash]*pixels.Fault, error) {
	recipe, tokenizer := j.Model.Pixels(), j.Model.Tokenizer()
	images := tower[[]uint8]{
		Job: j, modality: features.Image, unit: "images", run: (*models.Encoder).Images,
		prepare: func(s *dataset.Sample) ([]uint8, error) {
			content, err := s.Image.Content()
			if err != nil {
				return nil, err
			}
			return recipe.Prepare(content)
		},
	}
	if err := images.fill(ctx, all, needed); err != nil {
		return nil, err
	}
	captions := tower[tokens.Caption]{
		Job: j, modality: features.Text, unit: "captions", run: (*models.Encoder).Texts,
		prepare: func(s *dataset.Sample) (tokens.Caption, error) { return tokenizer.Split(s.Text) },
	}
	return images.faults, captions.fill(ctx, all, needed)
}

// Features reads a sample's features from the store.
func (j *Job) Features(s *dataset.Sample) (pair features.Pair, err error) {
	for m, shelf := range j.Shelves {
		if pair[m], err = shelf.Get(Key(s, features.Modality(m))); err != nil {
			break
		}
	}
	return pair, err
}

// Close flushes the store.
func (j *Job) Close() (err error) {
	for _, shelf := range j.Shelves {
		if shelf != nil {
			err = cmp.Or(err, shelf.Close())
		}
	}
	return err
}

// start loads the runtime, when the first input needs it.
func (j *Job) start(ctx context.Context) error {
	if j.encoder != nil {
		return nil
	}
	runtime, err := engine.Start(ctx, j.Target, j.Offline, j.Log)
	if err != nil {
		return err
	}
	for _, other := range j.Store.Others() {
		progress.Note(j.Log, "The feature store also holds features of model %.8s in %s, which are kept apart and not used", other.Model, other.Precision)
	}
	j.encoder, j.Store.Runtime = j.Model.Encoder(runtime), runtime.Version
	return nil
}
