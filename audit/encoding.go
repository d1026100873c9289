package audit

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/audit/internal/encode"
	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/hub"
)

// open finds the model and the store, and records them in the run.
func (e Encoding) open(ctx context.Context, target engine.Target, r *run.Run, log io.Writer) (*encode.Job, error) {
	name, offline := cmp.Or(e.Model, models.Default), e.Offline || hub.Offline()
	progress.Note(log, "Model %s on %s in %s", safe.Line(name), target.Device(), target.Precision())
	if target.Caveat != "" {
		progress.Note(log, "warning: %s", target.Caveat)
	}
	model, err := models.Load(ctx, name, offline, log)
	if err != nil {
		return nil, err
	}
	info := &r.Info
	info.Model = run.Model{Name: name, Revision: model.Revision, Hash: model.Hash}
	info.Device, info.Precision, info.Settings.Batch = target.Device(), target.Precision(), cmp.Or(e.Batch, target.Batch())
	info.Features = run.Features{Dir: "features", Encoding: features.Encoding}
	if e.Features != "" {
		info.Features.Dir = absolute(e.Features)
	}
	features, err := store.Open(r.FeaturesDir(), store.Identity{Model: model.Hash, Precision: info.Precision, Encoding: features.Encoding})
	if err != nil {
		return nil, err
	}
	return &encode.Job{Model: model, Target: target, Store: features, Batch: info.Settings.Batch, Offline: offline, Log: log}, nil
}

// absolute makes a path that a run records good from any working folder.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		return abs
	}
	return path
}
