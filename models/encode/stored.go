package encode

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// Open binds the job to a feature store, and writes nothing. A store may hold a model's features in several precisions.
// Where the job has a choice, it takes the one that leaves the least to encode of the samples, and its own on a tie.
func (j *Job) Open(ctx context.Context, dir string, samples []*dataset.Sample) (err error) {
	if j.Store, err = j.OpenStore(dir); err != nil {
		return err
	}
	others := slices.DeleteFunc(j.Store.Others(), func(id store.Identity) bool { return !j.mayUse(id) })
	if len(others) == 0 {
		return nil
	}
	if err := j.SetWindows(ctx, samples); err != nil {
		return err
	}
	slices.SortStableFunc(others, func(a, b store.Identity) int { return b.FeatureVersion - a.FeatureVersion })
	least, err := j.workLeft(j.Store, samples)
	if err != nil {
		return err
	}
	for _, id := range others {
		other, err := store.Open(dir, id)
		if err != nil {
			return err
		}
		work, err := j.workLeft(other, samples)
		if err != nil {
			return err
		}
		if work < least {
			j.Store, least = other, work
		}
	}
	j.Target, err = j.Target.In(j.Store.Identity().Precision)
	return err
}

// mayUse tells whether the job can do with other features than its own. One that encodes nothing reads any that it
// understands. One that would compute in int8 may go on in fp32.
func (j *Job) mayUse(other store.Identity) bool {
	own := j.Identity()
	if other.Model != own.Model || other.Masking != own.Masking || other.Stretched != own.Stretched {
		return false
	}
	if j.ReadOnly {
		return (j.anyPrecision || other.Precision == own.Precision) && features.Readable(other.Precision, other.FeatureVersion)
	}
	return j.anyPrecision && own.Precision == "int8" && other.Precision == "fp32" && other.FeatureVersion == features.VersionIn("fp32")
}

// workLeft counts the inputs that a store lacks. If they are to be encoded in fp32, each counts for several.
func (j *Job) workLeft(s *store.Store, samples []*dataset.Sample) (work int, _ error) {
	const slowerInFP32 = 3
	for _, m := range []features.Modality{features.Image, features.Text} {
		// A quick check leaves most pictures unopened, and so without a key.
		inputs := slices.DeleteFunc(Distinct(samples, m), func(in Input) bool { return in.hash == store.Hash{} })
		basis, err := s.Basis(m)
		if err != nil {
			return 0, err
		}
		id := store.Unprojected // where a store of format 1 keeps its first features
		if basis != nil {
			id = basis.ID
		}
		records, err := s.Records(m, id)
		if err != nil {
			return 0, err
		}
		work += len(slices.DeleteFunc(inputs, func(in Input) bool { return records.Lists(in.hash, j.Masked) }))
		if err := records.Close(); err != nil {
			return 0, err
		}
	}
	if !j.ReadOnly && s.Identity().Precision == "fp32" {
		work *= slowerInFP32
	}
	return work, nil
}
