package filter

import (
	"context"
	"fmt"
	"os"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// SecondModel is an encoder that had no part in the selection, and how to run it.
type SecondModel struct {
	Name              string // on the hub, or a folder; empty for none
	Device, Precision string // as for analyze
	Offline           bool
	Features          string // a store to fill and reuse; if empty, the features are not kept
}

// findSecondModel downloads the model if need be. It comes before the selection, so that a wrong name costs no time.
func (j *job) findSecondModel(ctx context.Context) error {
	m := j.CheckModel
	if m.Name == "" {
		return nil
	}
	if j.all.samples[0].ImageHash == "" {
		return fault.Usagef("%s was made from predictions and has opened no image; leave --check-model out, and run analyze with that model on the file that filter writes", j.run.Dir)
	}
	choice := encode.Options{Model: m.Name, Device: m.Device, Precision: m.Precision, Offline: m.Offline}
	target, err := choice.Target()
	if err != nil {
		return err
	}
	setup, err := choice.Setup(ctx, target, features.Needs{}, j.Log)
	if err != nil {
		return err
	}
	if setup.Model.Hash == j.run.Info.Model.Hash {
		return fault.Usagef("--check-model %s is the run's own model, and would check nothing; name another", m.Name)
	}
	choice.Announce(target, j.Log)
	j.second = &setup
	return nil
}

// secondEncoder encodes some samples with the second model.
func (j *job) secondEncoder(ctx context.Context, samples []*run.Sample) (_ *encoder, err error) {
	dir, discard := j.CheckModel.Features, func() {}
	if dir == "" {
		if dir, err = os.MkdirTemp("", "modbias-check-"); err != nil {
			return nil, fmt.Errorf("there is no place for the second model's features (%w); name a folder with --check-features", err)
		}
		discard = func() { os.RemoveAll(dir) }
	}
	encoding := &encode.Job{Setup: *j.second}
	finish := func() {
		_ = encoding.Close() // a record that was not flushed is only encoded again
		discard()
	}
	rows, read := make([]*dataset.Sample, len(samples)), map[*run.Sample]*dataset.Sample{}
	for i, s := range samples {
		rows[i] = new(s.AsRead()) // this model gives it windows of its own
		read[s] = rows[i]
	}
	if err := fillStore(ctx, encoding, dir, rows); err != nil {
		finish()
		return nil, err
	}
	return &encoder{
		positions: [2]int{encoding.Bases[features.Image].Positions, encoding.Bases[features.Text].Positions},
		pair:      func(s *run.Sample) (features.Pair, error) { return encoding.Features(read[s]) },
		close:     finish,
	}, nil
}

func fillStore(ctx context.Context, encoding *encode.Job, dir string, rows []*dataset.Sample) error {
	if err := encoding.Open(ctx, dir, rows); err != nil {
		return err
	}
	if err := encoding.CheckWritable(); err != nil {
		return err
	}
	faults, err := encoding.Fill(ctx, rows, rows)
	if err != nil {
		return err
	}
	for _, row := range rows {
		for _, img := range row.Images() {
			if fault := faults[img.Key()]; fault != nil {
				return fmt.Errorf("--check-model cannot read %s (%w); put it back, or name the images' folder with --images", img.Path, fault)
			}
		}
	}
	return nil
}
