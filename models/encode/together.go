package encode

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
)

// A task is what one tower has to encode.
type task struct {
	modality features.Modality
	unit     string
	inputs   []Input
	run      func(context.Context, *progress.Task) error
}

// encodeBoth takes the towers in turn on the CPU, whose cores either one keeps busy, so that only one is in memory.
// A GPU waits for images to be decoded, and captions fill those gaps.
func (j *Job) encodeBoth(ctx context.Context, images, captions task) error {
	if j.onGPU() {
		return j.encodeTogether(ctx, images, captions)
	}
	if err := j.encodeTogether(ctx, images); err != nil {
		return err
	}
	return j.encodeTogether(ctx, captions)
}

// encodeTogether loads the towers that have work, runs them side by side, and frees them.
func (j *Job) encodeTogether(ctx context.Context, tasks ...task) error {
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return len(t.inputs) == 0 })
	if len(tasks) == 0 {
		return nil
	}
	if err := j.start(ctx); err != nil {
		return err
	}
	defer j.workers.Unload()
	var units []string
	total := 0
	for _, t := range tasks {
		if err := j.workers.Load(ctx, t.modality); err != nil {
			return err
		}
		progress.Note(j.Log, "Encoding %d %s", len(t.inputs), t.unit)
		units = append(units, t.unit)
		total += len(t.inputs)
	}

	unit := strings.Join(units, " and ")
	bar := progress.Start(j.Log, "Encoding "+unit, int64(total), unit)
	defer bar.End()
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range tasks {
		group.Go(func() error { return t.run(ctx, bar) })
	}
	return group.Wait()
}
