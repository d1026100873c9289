// Package encode fills a feature store. Each image or caption is encoded once, however often it recurs, and the
// runtime is not even loaded if the store has them all.
package encode

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Job is a model, a device and the store that they fill.
type Job struct {
	Setup
	Store *store.Store
	Shard Shard
	// ReadOnly makes Fill name what the store lacks, in place of encoding it.
	ReadOnly bool

	// These are set by Fill, for each modality that it has come to.
	Bases   [2]*store.Basis
	Records [2]*store.Records
	Counts  [2]Count
	// Borrowed says that a basis was fitted mostly on other data, or on little of this.
	Borrowed bool
	// Textured counts the stored images that were given their texture, and Untextured those that are left
	// without it because the job could not write.
	Textured, Untextured int

	workers *Workers
}

// Count tells how a modality's distinct inputs fared.
type Count struct {
	All     int `json:"all"`     // that are needed
	Shard   int `json:"shard"`   // of those, this shard's
	Encoded int `json:"encoded"` // by this job; the store had the others
}

// Fill gives the needed samples their windows, and encodes what the store lacks of them. all is the whole data set.
// It returns the images that turned out to be unusable.
func (j *Job) Fill(ctx context.Context, all, needed []*dataset.Sample) (map[store.Hash]*pixels.Fault, error) {
	return j.fill(ctx, all, needed, (*models.Encoder).Images, (*models.Encoder).Texts)
}

// fill is Fill with any passes, so that a benchmark can put in some that cost nothing.
func (j *Job) fill(ctx context.Context, all, needed []*dataset.Sample, see Passes[[]uint8], read Passes[tokens.Caption]) (map[store.Hash]*pixels.Fault, error) {
	imageTower := tower[[]uint8]{Job: j, modality: features.Image, unit: "images", prepare: j.Pixels, passes: see}
	textTower := tower[tokens.Caption]{Job: j, modality: features.Text, unit: "captions", prepare: j.Caption, passes: read}
	if err := j.SetWindows(ctx, needed); err != nil {
		return nil, err
	}
	images, err := imageTower.find(ctx, all, needed)
	if err != nil {
		return nil, err
	}
	captions, err := textTower.find(ctx, all, needed)
	if err != nil {
		return nil, err
	}
	if j.ReadOnly {
		err = j.refuse(images.inputs, captions.inputs)
	} else {
		err = j.encodeBoth(ctx, images, captions)
	}
	if err != nil {
		return nil, err
	}
	return imageTower.faults, j.addTexture(ctx, needed, imageTower.faults)
}

// Features reads a sample's features from the store.
func (j *Job) Features(s *dataset.Sample) (pair features.Pair, err error) {
	for m, windows := range [][][2]int{features.Text: s.Windows} {
		if pair[m], err = j.Records[m].Joined(store.Keys(s, features.Modality(m)), windows); err != nil {
			break
		}
	}
	if j.Untextured > 0 { // detectors need it of all rows, or of none
		pair[features.Image].Texture = nil
	}
	return pair, err
}

// Warnings says what a user should know of the features, for an analysis with the given needs.
func (j *Job) Warnings(needs features.Needs) (warnings []string) {
	if j.Target.Caveat != "" {
		warnings = append(warnings, j.Target.Caveat)
	}
	if id := j.Store.Identity(); id.Outdated() {
		warnings = append(warnings, fmt.Sprintf("the features are those of %s, whose arithmetic differed; leave --no-encode out to encode afresh", id))
	}
	if j.Borrowed && needs.Tokens {
		warnings = append(warnings, "the feature store's token basis was fitted on other rows, which can blunt the flow view; for a number to publish, encode afresh by naming an empty folder with --features, whose basis owes nothing to any data")
	}
	if j.Untextured > 0 {
		warnings = append(warnings, fmt.Sprintf("the feature store has no texture for %d images, so quiet cues such as compression or grain may be missed; "+
			"to add it by a short pass, run encode or leave --no-encode out, with permission to write to the store", j.Untextured))
	}
	return warnings
}

// CheckWritable refuses a store that is sure to be written to, and cannot be. A store that has both bases may be full,
// and a full one may well be read-only.
func (j *Job) CheckWritable() error {
	for _, m := range []features.Modality{features.Image, features.Text} {
		basis, err := j.Store.Basis(m)
		if err != nil {
			return err
		}
		if basis == nil && !j.ReadOnly {
			return disk.CheckWritable(j.Store.Root())
		}
	}
	return nil
}

// Close flushes the store.
func (j *Job) Close() (err error) {
	for _, records := range j.Records {
		if records != nil {
			err = cmp.Or(err, records.Close())
		}
	}
	return err
}

// start loads the runtime, when the first input needs it.
func (j *Job) start(ctx context.Context) (err error) {
	if j.workers != nil {
		return nil
	}
	if j.workers, err = j.Start(ctx); err != nil {
		return err
	}
	for _, other := range j.Store.Others() {
		progress.Note(j.Log, "The feature store also holds features of %s, which are kept apart and not used", other)
	}
	j.Store.Runtime = j.workers.Runtime
	j.Store.Device = j.Target.Device()
	return nil
}

// Shard is one of Count parts of the work. The zero value is all of it.
type Shard struct{ Index, Count int }

// owns goes by content, so an input has one owner however often it recurs, and wherever.
func (s Shard) owns(hash store.Hash) bool {
	return s.Count < 2 || binary.BigEndian.Uint64(hash[24:])%uint64(s.Count) == uint64(s.Index)
}

func (s Shard) share(inputs []Input) []Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in Input) bool { return !s.owns(in.hash) })
}
