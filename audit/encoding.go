package audit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/internal/usage"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/hub"
)

const maxBatch = 1024

func (e Encoding) model() string { return cmp.Or(e.Model, models.Default) }

func (e Encoding) offline() bool { return e.Offline || hub.Offline() }

func (e Encoding) checkBatch() error {
	if e.Batch < 0 || e.Batch > maxBatch {
		return usage.Errorf("--batch takes a number from 1 to %d", maxBatch)
	}
	return nil
}

func wrongUsage(err error) bool {
	_, wrong := errors.AsType[usage.Error](err)
	return wrong
}

// target is the CPU if nothing is to be encoded, so that a node without a GPU can follow those that had one.
func (a *analysis) target() (engine.Target, error) {
	target, err := a.Encoding.target()
	if a.NoEncode && !wrongUsage(err) {
		return engine.Choose("cpu", a.Encoding.Precision)
	}
	return target, err
}

// target checks what can be checked without a download.
func (e Encoding) target() (engine.Target, error) {
	if err := e.checkBatch(); err != nil {
		return engine.Target{}, err
	}
	if e.offline() {
		return engine.ChooseOffline(e.Device, e.Precision)
	}
	return engine.Choose(e.Device, e.Precision)
}

// setup finds the model.
func (e Encoding) setup(ctx context.Context, target engine.Target, views []string, log io.Writer) (encode.Setup, error) {
	model, err := models.Load(ctx, e.model(), e.offline(), log)
	return encode.Setup{
		Model: model, Target: target, Batch: cmp.Or(e.Batch, target.Batch()), Offline: e.offline(), Log: log,
		Masked: slices.Contains(views, analyzers.Causal),
	}, err
}

func (e Encoding) announce(target engine.Target, log io.Writer) {
	progress.Note(log, "Model %s on %s in %s", safe.Line(e.model()), target.Device(), target.Precision())
	if target.Caveat != "" {
		progress.Note(log, "warning: %s", target.Caveat)
	}
}

func openStore(dir string, s encode.Setup) (*store.Store, error) {
	return store.Open(dir, store.Identity{Model: s.Model.Hash, Precision: s.Target.Precision(), Encoding: features.Encoding})
}

// open finds the model and the store, and records them in the run.
func (a *analysis) open(ctx context.Context, target engine.Target) (*encode.Job, error) {
	e, info := a.Encoding, &a.run.Info
	if !a.NoEncode {
		e.announce(target, a.Log)
	}
	setup, err := e.setup(ctx, target, info.Settings.Views, a.Log)
	if err != nil {
		return nil, err
	}
	info.Features = run.Features{Dir: cmp.Or(absolute(e.Features), "features"), Encoding: features.Encoding}
	if a.NoEncode && cmp.Or(e.Precision, "auto") == "auto" {
		if setup.Target, err = storedPrecision(a.run.FeaturesDir(), setup); err != nil {
			return nil, err
		}
	}
	info.Model = run.Model{Name: e.model(), Revision: setup.Model.Revision, Hash: setup.Model.Hash}
	if recipe := setup.Model.Pixels(); recipe.Shortest > 0 {
		info.Model.Crop = float64(recipe.Size) / float64(recipe.Shortest)
	}
	info.Device, info.Precision, info.Settings.Batch = target.Device(), setup.Target.Precision(), setup.Batch
	job := &encode.Job{Setup: setup, ReadOnly: a.NoEncode}
	if job.Store, err = openStore(a.run.FeaturesDir(), setup); err == nil && a.NoEncode {
		info.Device = cmp.Or(job.Store.Device, info.Device)
	}
	return job, err
}

// storedPrecision gives the target the precision in which the store has the model's features.
func storedPrecision(dir string, s encode.Setup) (engine.Target, error) {
	all, err := store.Open(dir, store.Identity{})
	if err != nil {
		return s.Target, err
	}
	var found []string
	for _, other := range all.Others() {
		if other.Model == s.Model.Hash && other.Encoding == features.Encoding {
			found = append(found, other.Precision)
		}
	}
	if len(found) > 1 {
		return s.Target, usage.Errorf("%s has this model's features in %s; choose one with --precision", dir, strings.Join(found, " and "))
	}
	return engine.Choose("cpu", cmp.Or(found...))
}

// absolute makes a path that a run records good from any working folder.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
