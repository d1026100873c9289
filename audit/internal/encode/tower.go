package encode

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// lookahead is how many batches are decoded ahead of the model.
const lookahead = 3

// tower encodes one modality, whose prepared inputs have type T.
type tower[T any] struct {
	*Job
	modality features.Modality
	unit     string
	prepare  func(*dataset.Sample) (T, error)
	run      func(*models.Encoder, context.Context, []T, *features.Basis) ([]features.Item, error)

	faults map[store.Hash]*pixels.Fault
	bar    *progress.Task
}

type input struct {
	hash   store.Hash
	sample *dataset.Sample
}

func (t *tower[T]) fill(ctx context.Context, all, needed []*dataset.Sample) (err error) {
	t.faults = map[store.Hash]*pixels.Fault{}
	defer func() {
		if t.bar != nil {
			t.bar.End()
			_ = t.encoder.Close() // the other tower needs the memory
		}
	}()
	inputs := distinct(needed, t.modality)
	if t.Shelves[t.modality] == nil {
		if err := t.open(ctx, distinct(all, t.modality), inputs); err != nil || t.Shelves[t.modality] == nil {
			return err
		}
	}
	return t.encode(ctx, inputs, t.Shelves[t.modality], t.Bases[t.modality].Basis, 0)
}

func distinct(samples []*dataset.Sample, m features.Modality) (inputs []input) {
	seen := map[store.Hash]bool{}
	for _, s := range samples {
		if hash := Key(s, m); !seen[hash] {
			seen[hash], inputs = true, append(inputs, input{hash, s})
		}
	}
	return inputs
}

// open finds the store's basis and its shelf. In a new store it first encodes the inputs that the basis is fitted
// on. These wait unprojected in the store, so they are encoded once, and a crash loses none of them.
func (t *tower[T]) open(ctx context.Context, all, needed []input) error {
	waiting, err := t.Store.Shelf(t.modality, store.Unprojected)
	if err != nil {
		return err
	}
	defer waiting.Close()
	basis, err := t.Store.Basis(t.modality)
	if err == nil && basis == nil {
		basis, err = t.fitBasis(ctx, all, needed, waiting)
	}
	if err != nil || basis == nil {
		return err
	}
	// A basis keeps the directions in which its own inputs vary, and may have dropped those of another data set's cues.
	fitted := t.Store.Inputs(t.modality, basis)
	t.Borrowed = t.Borrowed || len(fitted) > 0 && 2*shared(all, fitted) < min(len(all), features.BasisItems)
	shelf, err := t.Store.Shelf(t.modality, basis.ID)
	if err != nil {
		return err
	}
	t.Bases[t.modality], t.Shelves[t.modality] = basis, shelf

	hashes := waiting.Hashes()
	err = parallel.For(ctx, len(hashes), func(i int) error {
		item, damaged := waiting.Get(hashes[i])
		if done, _ := shelf.Check(hashes[i]); done || damaged != nil {
			return nil //nolint:nilerr // a damaged record is encoded again
		}
		return shelf.Put(hashes[i], basis.Project(item))
	})
	if err == nil {
		waiting.Discard()
	}
	return err
}

// fitBasis uses the inputs with the lowest hashes: a random draw that depends on no seed and no order of rows.
// It returns nil if none of them can be used.
func (t *tower[T]) fitBasis(ctx context.Context, all, needed []input, waiting *store.Shelf) (*store.Basis, error) {
	drawn := slices.SortedFunc(slices.Values(all), func(a, b input) int { return bytes.Compare(a.hash[:], b.hash[:]) })
	drawn = drawn[:min(len(drawn), features.BasisItems)]
	var hashes []store.Hash
	for _, in := range drawn {
		hashes = append(hashes, in.hash)
	}
	positions, hidden := t.Model.Shape(t.modality)
	if err := t.encode(ctx, drawn, waiting, features.Identity(positions, hidden), len(needed)-shared(needed, hashes)); err != nil {
		return nil, err
	}
	var items []features.Item
	for _, in := range drawn {
		if t.faults[in.hash] != nil {
			continue
		}
		item, err := waiting.Get(in.hash)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if items == nil {
		return nil, nil
	}
	basis, err := features.FitBasis(ctx, items, positions)
	if err != nil {
		return nil, err
	}
	return t.Store.Publish(t.modality, basis, hashes...)
}

// shared counts the inputs that are among some hashes.
func shared(inputs []input, hashes []store.Hash) (n int) {
	among := map[store.Hash]bool{}
	for _, hash := range hashes {
		among[hash] = true
	}
	for _, in := range inputs {
		if among[in.hash] {
			n++
		}
	}
	return n
}

// missing returns the inputs that have no intact record.
func (t *tower[T]) missing(ctx context.Context, inputs []input, shelf *store.Shelf) (lacking []input, err error) {
	have := make([]bool, len(inputs))
	var damaged atomic.Int64
	err = parallel.For(ctx, len(inputs), func(i int) error {
		var broken bool
		if have[i], broken = shelf.Check(inputs[i].hash); broken {
			damaged.Add(1)
		}
		return nil
	})
	for i, in := range inputs {
		if !have[i] && t.faults[in.hash] == nil {
			lacking = append(lacking, in)
		}
	}
	if n := damaged.Load(); n > 0 {
		progress.Note(t.Log, "The stored features of %d %s are damaged; they are encoded again", n, t.unit)
	}
	return lacking, err
}

// encode puts on the shelf what it lacks of the inputs. later is how many more a following call will bring.
func (t *tower[T]) encode(ctx context.Context, inputs []input, shelf *store.Shelf, basis *features.Basis, later int) error {
	inputs, err := t.missing(ctx, inputs, shelf)
	if err != nil || len(inputs) == 0 {
		return err
	}
	type prepared struct {
		value T
		err   error
	}
	ready := parallel.Ahead(len(inputs), lookahead*t.Batch, func(i int) prepared {
		value, err := t.prepare(inputs[i].sample)
		return prepared{value, err}
	})
	var (
		batch  []T
		hashes []store.Hash
	)
	for i, p := range ready {
		if fault, ok := errors.AsType[*pixels.Fault](p.err); ok {
			t.faults[inputs[i].hash] = fault
		} else if p.err != nil {
			return p.err
		} else {
			batch, hashes = append(batch, p.value), append(hashes, inputs[i].hash)
		}
		if len(batch) == t.Batch || len(batch) > 0 && i == len(inputs)-1 {
			if err := t.put(ctx, batch, hashes, shelf, basis, len(inputs)+later); err != nil {
				return err
			}
			batch, hashes = batch[:0], hashes[:0]
		}
	}
	return nil
}

func (t *tower[T]) put(ctx context.Context, batch []T, hashes []store.Hash, shelf *store.Shelf, basis *features.Basis, total int) error {
	if t.bar == nil {
		if err := t.start(ctx); err != nil {
			return err
		}
		t.bar = progress.Start(t.Log, "Encoding "+t.unit, int64(total), t.unit)
	}
	items, err := t.run(t.encoder, ctx, batch, basis)
	if err != nil {
		return err
	}
	for i, item := range items {
		if err := shelf.Put(hashes[i], item); err != nil {
			return err
		}
	}
	t.bar.Add(len(items))
	return nil
}
