package encode

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// lookahead is how many batches are decoded ahead of the CPU, or of each GPU.
const lookahead = 3

// tower encodes one modality, whose prepared inputs have type T.
type tower[T any] struct {
	*Job
	modality features.Modality
	unit     string
	prepare  func(Input) (T, error)
	passes   Passes[T]

	faults map[store.Hash]*pixels.Fault
}

// find opens the tower's records, and gives the task of encoding what they lack.
func (t *tower[T]) find(ctx context.Context, all, needed []*dataset.Sample) (_ task, err error) {
	t.faults = map[store.Hash]*pixels.Fault{}
	inputs := Distinct(needed, t.modality)
	own := t.Shard.share(inputs)
	t.Counts[t.modality].All, t.Counts[t.modality].Shard = len(inputs), len(own)
	if t.Records[t.modality] == nil {
		if err := t.open(ctx, Distinct(all, t.modality)); err != nil {
			return task{}, err
		}
	}
	records := t.Records[t.modality]
	if records == nil { // only a read-only job is left without, and its task never runs
		return t.task(ctx, own, nil, nil)
	}
	if own, err = t.missing(ctx, own, records); err != nil {
		return task{}, err
	}
	return t.task(ctx, own, t.Bases[t.modality].Basis, records.Put)
}

// task leaves out the first inputs if they cannot be used. So the model is not loaded for those alone, and a
// read-only job does not miss them: an image that does not decode is in no store.
func (t *tower[T]) task(ctx context.Context, inputs []Input, basis *features.Basis, put func(store.Hash, features.Item) error) (task, error) {
	inputs, err := t.fromFirstSound(ctx, inputs)
	run := func(ctx context.Context, bar *progress.Task) error { return t.encode(ctx, inputs, basis, put, bar) }
	return task{t.modality, t.unit, inputs, run}, err
}

// missing returns the inputs that have no intact record, and are not known to be unusable.
func (t *tower[T]) missing(ctx context.Context, inputs []Input, records *store.Records) (lacking []Input, err error) {
	have := make([]bool, len(inputs))
	var damaged atomic.Int64
	err = parallel.For(ctx, len(inputs), func(i int) error {
		var broken bool
		have[i], broken = records.Check(inputs[i].hash, t.Masked)
		if broken {
			damaged.Add(1)
		}
		return nil
	})
	for i, in := range inputs {
		if !have[i] && t.faults[in.hash] == nil {
			lacking = append(lacking, in)
		}
	}
	if n := damaged.Load(); n > 0 && !t.ReadOnly {
		progress.Note(t.Log, "The stored features of %d %s are damaged; they are encoded again", n, t.unit)
	}
	return lacking, err
}

// encode runs the passes, and hands each input's features to put.
func (t *tower[T]) encode(ctx context.Context, inputs []Input, basis *features.Basis, put func(store.Hash, features.Item) error, bar *progress.Task) error {
	type prepared struct {
		value T
		err   error
	}
	var failure error
	usable := func(yield func(int, T) bool) {
		for i, p := range parallel.Ahead(len(inputs), lookahead*t.Batch*t.workers.devices, func(i int) prepared {
			value, err := t.prepare(inputs[i])
			return prepared{value, err}
		}) {
			if failure = t.note(inputs[i], p.err); failure != nil {
				return
			}
			if p.err == nil && !yield(i, p.value) {
				return
			}
		}
	}
	var encoded atomic.Int64
	err := Feed(ctx, t.workers, t.passes, basis, len(inputs), usable, func(numbers []int, items []features.Item) error {
		for i, item := range items {
			if err := put(inputs[numbers[i]].hash, item); err != nil {
				return err
			}
		}
		bar.Add(len(items))
		encoded.Add(int64(len(items)))
		return nil
	})
	t.Counts[t.modality].Encoded += int(encoded.Load())
	return cmp.Or(failure, err)
}

// fromFirstSound notes the faults of the inputs up to the first that can be used, and returns the rest unopened.
func (t *tower[T]) fromFirstSound(ctx context.Context, inputs []Input) ([]Input, error) {
	for i, in := range inputs {
		_, err := t.prepare(in)
		if err == nil {
			return inputs[i:], nil
		}
		if err := cmp.Or(t.note(in, err), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// note records an input's fault. It returns any other error.
func (t *tower[T]) note(in Input, err error) error {
	if fault, ok := errors.AsType[*pixels.Fault](err); ok {
		t.faults[in.hash] = fault
		return nil
	}
	return err
}
