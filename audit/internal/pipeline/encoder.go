package pipeline

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/models/features"
)

// ownStore is the feature store's folder within a run's, unless the user names another.
const ownStore = "features"

// chooseTarget takes the CPU if nothing is to be encoded, so that a node without a GPU can follow those that had one.
func chooseTarget(choice encode.Choice, noEncode bool) (engine.Target, error) {
	target, err := choice.Target()
	if noEncode && !usage.Wrong(err) {
		return engine.Choose("cpu", choice.Precision)
	}
	return target, err
}

// openJob finds the model and the store. It loads no weights, and writes nothing to the store.
func openJob(ctx context.Context, r Request, target engine.Target) (*encode.Job, error) {
	if !r.NoEncode {
		r.Encoder.Announce(target, r.Log)
	}
	setup, err := r.Encoder.Setup(ctx, target, r.Views.Needs(), r.Log)
	if err != nil {
		return nil, err
	}
	dir := cmp.Or(disk.Absolute(r.Encoder.Features), filepath.Join(r.Out, ownStore))
	if r.NoEncode && cmp.Or(r.Encoder.Precision, "auto") == "auto" {
		if setup.Target, err = storedPrecision(dir, setup.Model.Hash); err != nil {
			return nil, err
		}
	}
	job := &encode.Job{Setup: setup, ReadOnly: r.NoEncode}
	job.Store, err = setup.OpenStore(dir)
	return job, err
}

// storedPrecision gives a target in the precision in which a store has a model's features.
func storedPrecision(dir, model string) (engine.Target, error) {
	all, err := store.Open(dir, store.Identity{})
	if err != nil {
		return engine.Target{}, err
	}
	var found []string
	for _, other := range all.Others() {
		if other.Model == model && other.FeatureVersion == features.Encoding {
			found = append(found, other.Precision)
		}
	}
	if len(found) > 1 {
		return engine.Target{}, usage.Errorf("%s has this model's features in %s; choose one with --precision", dir, strings.Join(found, " and "))
	}
	return engine.Choose("cpu", cmp.Or(found...))
}

// withEncoder adds to run.json what makes the features, and where they are kept.
func withEncoder(info run.Info, choice encode.Choice, job *encode.Job) (run.Info, error) {
	info.Model = run.Model{Name: choice.ModelName(), Revision: job.Model.Revision, Hash: job.Model.Hash}
	if recipe := job.Model.Pixels(); recipe.Shortest > 0 {
		info.Model.Crop = float64(recipe.Size) / float64(recipe.Shortest)
	}
	info.Device = job.Target.Device()
	if job.ReadOnly {
		info.Device = cmp.Or(job.Store.Device, info.Device)
	}
	info.Precision = job.Target.Precision()
	info.Settings.Batch = job.Batch
	info.Features = run.Features{Dir: cmp.Or(disk.Absolute(choice.Features), ownStore), Encoding: features.Encoding}
	return withBases(info, job.Store)
}

// withBases adds what the store knows once it has features: their token bases, and the runtime that made them.
func withBases(info run.Info, s *store.Store) (run.Info, error) {
	info.Runtime = s.Runtime
	for m, id := range []*string{&info.Features.ImageBasis, &info.Features.TextBasis} {
		basis, err := s.Basis(features.Modality(m))
		if err != nil {
			return info, err
		}
		if basis != nil {
			*id = basis.ID
		}
	}
	return info, nil
}

// foresee adds what encoding will settle, so that a run that would differ is refused before it. previous may be nil.
func foresee(info run.Info, job *encode.Job, previous *run.Info) run.Info {
	f := &info.Features
	f.ImageBasis = cmp.Or(f.ImageBasis, store.BasisID(job.FixedBasis(features.Image)))
	f.TextBasis = cmp.Or(f.TextBasis, store.BasisID(job.FixedBasis(features.Text)))
	// A job that cannot add texture learns only later whether the store has it.
	f.Untextured = previous != nil && previous.Features.Untextured && !job.CanWrite()
	return info
}
