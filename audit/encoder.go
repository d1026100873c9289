package audit

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// ownStore is the feature store's folder within a run's, unless the user names another.
const ownStore = "features"

// chooseTarget takes the CPU if nothing is to be encoded, so that a node without a GPU can follow those that had one.
func chooseTarget(choice encode.Options, noEncode bool) (engine.Target, error) {
	target, err := choice.Target()
	if noEncode && !fault.IsUsage(err) {
		return engine.Choose("cpu", choice.Precision)
	}
	return target, err
}

// openJob finds the model and the store. It loads no weights, and writes nothing to the store.
func openJob(ctx context.Context, r analysis, target engine.Target, needed []*dataset.Sample) (*encode.Job, error) {
	setup, err := r.Encoding.Setup(ctx, target, r.Views.Needs(), r.Log)
	if err != nil {
		return nil, err
	}
	setup.FirstPartOnly = r.firstPartOnly()
	job := &encode.Job{Setup: setup, ReadOnly: r.NoEncode}
	dir := cmp.Or(disk.Absolute(r.Encoding.Features), filepath.Join(r.Out, ownStore))
	if err := job.Open(ctx, dir, needed); err != nil {
		return nil, err
	}
	if !r.NoEncode {
		r.Encoding.Announce(job.Target, r.Log)
	}
	return job, nil
}

// withEncoder adds to run.json what makes the features, and where they are kept.
func withEncoder(info run.Info, choice encode.Options, job *encode.Job) (run.Info, error) {
	info.Model = run.Model{Name: choice.ModelName(), Revision: job.Model.Revision, Hash: job.Model.Hash}
	if job.Model.Revision == "" {
		info.Model.Dir = disk.Absolute(choice.Model)
	}
	if recipe := job.Model.Pixels(); recipe.Shortest > 0 && job.FirstPartOnly {
		info.Model.Crop = float64(recipe.Size) / float64(recipe.Shortest)
	}
	info.Device = job.Target.Device()
	if job.ReadOnly {
		info.Device = cmp.Or(job.Store.Device, info.Device)
	}
	info.Precision = job.Target.Precision()
	info.Settings.Batch = job.Batch
	id := job.Store.Identity()
	info.Features = run.Features{Dir: cmp.Or(disk.Absolute(choice.Features), ownStore), Version: id.FeatureVersion, Masking: id.Masking, Stretched: id.Stretched}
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

// withExpectedFeatures adds what encoding will settle, so that a run that would differ is refused before it. previous may be nil.
func withExpectedFeatures(info run.Info, job *encode.Job, previous *run.Info) run.Info {
	f := &info.Features
	f.ImageBasis = cmp.Or(f.ImageBasis, store.BasisID(job.FixedBasis(features.Image)))
	f.TextBasis = cmp.Or(f.TextBasis, store.BasisID(job.FixedBasis(features.Text)))
	// A job that cannot add texture learns only later whether the store has it.
	f.Untextured = previous != nil && previous.Features.Untextured && !job.CanWrite()
	return info
}
