package encode

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// lookahead is how many batches are decoded ahead of each device.
const lookahead = 3

// tower encodes one modality, whose prepared inputs have type T.
type tower[T any] struct {
	*Job
	modality features.Modality
	unit     string
	prepare  func(*dataset.Sample) (T, error)
	passes   Passes[T]

	faults  map[store.Hash]*pixels.Fault
	lacking []input // of a read-only job
	bar     *progress.Task
}

type input struct {
	hash   store.Hash
	sample *dataset.Sample
}

func (t *tower[T]) fill(ctx context.Context, all, needed []*dataset.Sample) (err error) {
	t.faults = map[store.Hash]*pixels.Fault{}
	defer t.unload()
	inputs := distinct(needed, t.modality)
	own := t.Shard.share(inputs)
	t.Counts[t.modality].All, t.Counts[t.modality].Shard = len(inputs), len(own)
	if t.Records[t.modality] == nil {
		if err := t.open(ctx, distinct(all, t.modality)); err != nil {
			return err
		}
	}
	records := t.Records[t.modality]
	if records != nil {
		if own, err = t.missing(ctx, own, records); err != nil {
			return err
		}
	}
	if t.ReadOnly { // an image that does not decode is in no store, so only a sound one is lacking
		t.lacking, err = t.fromFirstSound(ctx, own)
		return err
	}
	return t.encode(ctx, own, t.Bases[t.modality].Basis, records.Put)
}

// unload frees the memory for the next tower.
func (t *tower[T]) unload() {
	if t.bar != nil {
		t.bar.End()
		t.workers.Unload()
	}
}

// Distinct keeps the first sample with each image, or with each caption.
func Distinct(samples []*dataset.Sample, m features.Modality) (first []*dataset.Sample) {
	for _, in := range distinct(samples, m) {
		first = append(first, in.sample)
	}
	return first
}

func distinct(samples []*dataset.Sample, m features.Modality) (inputs []input) {
	seen := map[store.Hash]bool{}
	for _, s := range samples {
		if hash := Key(s, m); !seen[hash] {
			seen[hash] = true
			inputs = append(inputs, input{hash, s})
		}
	}
	return inputs
}

// missing returns the inputs that have no intact record, and are not known to be unusable.
func (t *tower[T]) missing(ctx context.Context, inputs []input, records *store.Records) (lacking []input, err error) {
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
func (t *tower[T]) encode(ctx context.Context, inputs []input, basis *features.Basis, put func(store.Hash, features.Item) error) error {
	// The model is loaded only for an input that can be used.
	inputs, err := t.fromFirstSound(ctx, inputs)
	if err != nil || len(inputs) == 0 {
		return err
	}
	if err := t.load(ctx, len(inputs)); err != nil {
		return err
	}

	type prepared struct {
		value T
		err   error
	}
	var failure error
	usable := func(yield func(int, T) bool) {
		for i, p := range parallel.Ahead(len(inputs), lookahead*t.Batch*len(t.workers.encoders), func(i int) prepared {
			value, err := t.prepare(inputs[i].sample)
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
	err = Feed(ctx, t.workers, t.passes, basis, len(inputs), usable, func(numbers []int, items []features.Item) error {
		for i, item := range items {
			if err := put(inputs[numbers[i]].hash, item); err != nil {
				return err
			}
		}
		t.bar.Add(len(items))
		encoded.Add(int64(len(items)))
		return nil
	})
	t.Counts[t.modality].Encoded += int(encoded.Load())
	return cmp.Or(failure, err)
}

// load readies the tower, and starts to show progress toward total.
func (t *tower[T]) load(ctx context.Context, total int) error {
	if err := t.start(ctx); err != nil {
		return err
	}
	if err := t.workers.Load(ctx, t.modality); err != nil {
		return err
	}
	progress.Note(t.Log, "Encoding %d %s", total, t.unit)
	t.bar = progress.Start(t.Log, "Encoding "+t.unit, int64(total), t.unit)
	return nil
}

// fromFirstSound notes the faults of the inputs up to the first that can be used, and returns the rest unopened.
func (t *tower[T]) fromFirstSound(ctx context.Context, inputs []input) ([]input, error) {
	for i, in := range inputs {
		_, err := t.prepare(in.sample)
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
func (t *tower[T]) note(in input, err error) error {
	if fault, ok := errors.AsType[*pixels.Fault](err); ok {
		t.faults[in.hash] = fault
		return nil
	}
	return err
}
