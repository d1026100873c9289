package encode

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// CanWrite tells whether the job may add to its store, and is able to.
func (j *Job) CanWrite() bool { return !j.ReadOnly && disk.CheckWritable(j.Store.Dir()) == nil }

// addTexture gives texture to the images that a store holds without it, by a short pass over the tower's first
// layers. If it cannot write, it does without only where no image has any.
// faults holds the images that cannot be used, and gains more.
func (j *Job) addTexture(ctx context.Context, needed []*dataset.Sample, faults map[store.Hash]*pixels.Fault) error {
	records := j.Records[features.Image]
	if records == nil {
		return nil
	}
	inputs := j.Shard.share(Distinct(needed, features.Image))
	inputs = slices.DeleteFunc(inputs, func(in Input) bool { return faults[in.hash] != nil })
	lacking, err := withoutTexture(ctx, inputs, records)
	j.Untextured = 0
	if err != nil || len(lacking) == 0 {
		return err
	}
	if !j.CanWrite() {
		if len(lacking) == len(inputs) { // as in a store of format 1
			j.Untextured = len(lacking)
			return nil
		}
		return fault.Errorf(ErrLacking, "the feature store %s lacks the texture of %d of %d images (first id %q); run encode, or leave --no-encode out, with permission to write to the store",
			j.Store.Root(), len(lacking), len(inputs), lacking[0].Sample.ID)
	}

	short := &Job{Setup: j.Setup, Store: j.Store}
	short.textureOnly = true
	t := tower[[]uint8]{
		Job: short, modality: features.Image, unit: "textures", prepare: j.Pixels, passes: (*models.Encoder).Images, faults: faults,
	}
	put := func(hash store.Hash, it features.Item) error { return records.PutTexture(hash, it.Texture) }
	textures, err := t.task(ctx, lacking, nil, put)
	if err != nil {
		return err
	}
	err = short.encodeTogether(ctx, textures)
	j.Textured += short.Counts[features.Image].Encoded
	return err
}

func withoutTexture(ctx context.Context, inputs []Input, records *store.Records) (lacking []Input, err error) {
	have := make([]bool, len(inputs))
	err = parallel.For(ctx, len(inputs), func(i int) error {
		have[i] = records.Texture(inputs[i].hash) != nil
		return nil
	})
	for i, in := range inputs {
		if !have[i] {
			lacking = append(lacking, in)
		}
	}
	return lacking, err
}
