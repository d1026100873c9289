package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// dataSets is the data, and any training data.
type dataSets struct{ Data, Train *dataset.Set }

// All lists the sets that there are.
func (s dataSets) All() []*dataset.Set {
	return slices.DeleteFunc([]*dataset.Set{s.Data, s.Train}, func(set *dataset.Set) bool { return set == nil })
}

// readSets reads the manifests, and says how it has understood them. A set without a usable row is an error.
func readSets(ctx context.Context, in Options, need dataset.Need) (sets dataSets, err error) {
	if sets.Data, err = dataset.Read(ctx, in.Data, in.Reading, need, in.Seed, in.Log); err != nil {
		return sets, err
	}
	if len(in.Train) > 0 {
		whole := in.Reading
		whole.Limit, whole.By = 0, nil
		if sets.Train, err = dataset.Read(ctx, in.Train, whole, need, in.Seed, in.Log); err != nil {
			return sets, err
		}
	}
	for _, set := range sets.All() {
		for _, source := range set.Sources {
			progress.Note(in.Log, "%s", source)
		}
	}
	return sets, sets.checkUsable()
}

func (s dataSets) checkUsable() error {
	for _, set := range s.All() {
		if len(set.Samples) == 0 {
			return set.Unusable()
		}
	}
	return nil
}

// Unopened counts the rows whose image a dataset.Glance has taken on trust.
func (s dataSets) Unopened() (n int) {
	for _, set := range s.All() {
		for i := range set.Samples {
			if set.Samples[i].Image.Bytes == 0 {
				n++
			}
		}
	}
	return n
}

// hash covers what was read, and not how: the same rows in another file or format have the same hash.
func (s dataSets) hash() string {
	sum := sha256.New()
	for _, set := range s.All() {
		for i := range set.Samples {
			row := &set.Samples[i]
			fmt.Fprintf(sum, "%q %q %q %x %q\n", row.ID, row.Class, row.Text, row.Image.Key(), row.Group)
			for _, img := range row.MoreImages {
				fmt.Fprintf(sum, "%x\n", img.Key())
			}
		}
		fmt.Fprintln(sum)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (s dataSets) keepFirstImages() {
	for i := range s.Data.Samples {
		if row := &s.Data.Samples[i]; row.MoreImages != nil {
			row.MoreImages, row.LacksImages = nil, true
		}
	}
}

// drop leaves out the images that do not decode, and skips the rows that have no other.
func (s dataSets) drop(faults map[store.Hash]*pixels.Fault) error {
	for _, set := range s.All() {
		err := set.Drop(func(row *dataset.Sample) (reason, detail string) {
			sound := slices.DeleteFunc(row.Images(), func(img dataset.Image) bool { return faults[img.Key()] != nil })
			if len(sound) == 0 {
				fault := faults[row.Image.Key()]
				return fault.Reason, row.Image.Path + ": " + fault.Detail
			}
			row.LacksImages = row.LacksImages || len(sound) <= len(row.MoreImages)
			row.SetImages(sound)
			return "", ""
		})
		if err != nil {
			return err
		}
	}
	return s.checkUsable()
}
