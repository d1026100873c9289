package encode

import (
	"context"

	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
)

// open finds the store's basis and its records. A new store gets the fixed basis. A store of format 1 keeps the one
// that was fitted on its first data.
func (t *tower[T]) open(ctx context.Context, all []Input) error {
	basis, err := t.Store.Basis(t.modality)
	if err == nil && basis == nil && !t.ReadOnly {
		// The first thing written to a store records the runtime and the device, so these must be known.
		if err := t.start(ctx); err != nil {
			return err
		}
		basis, err = t.Store.Publish(t.modality, t.FixedBasis(t.modality))
	}
	if err != nil || basis == nil {
		return err
	}
	// A fitted basis keeps the directions in which its own inputs vary, and may have dropped those of another data set's cues.
	fitted := t.Store.Inputs(t.modality, basis)
	if !t.Borrowed && len(fitted) > 0 && 2*shared(all, fitted) < min(len(all), features.BasisItems) {
		t.Borrowed = true
		progress.Note(t.Log, "The feature store has a token basis from other rows; for the flow view at its best, stop now and use an empty one")
	}

	// Another process discards what waits only after it has stored it projected. Opening these first therefore misses nothing.
	waiting, err := t.Store.Records(t.modality, store.Unprojected)
	if err != nil {
		return err
	}
	defer waiting.Close()
	records, err := t.Store.Records(t.modality, basis.ID)
	if err != nil {
		return err
	}
	t.Bases[t.modality] = basis
	t.Records[t.modality] = records
	if t.ReadOnly {
		return nil
	}
	return adopt(ctx, waiting, records, basis)
}

// FixedBasis is the basis of a new store.
func (s Setup) FixedBasis(m features.Modality) *features.Basis {
	return features.FixedBasis(s.Model.Shape(m))
}

// adopt takes over the features that were waiting for a basis when the filling of a format 1 store was stopped.
func adopt(ctx context.Context, waiting, records *store.Records, basis *store.Basis) error {
	hashes := waiting.Hashes()
	err := parallel.For(ctx, len(hashes), func(i int) error {
		item, damaged := waiting.Get(hashes[i])
		if done, _ := records.Check(hashes[i], item.Core != nil); done || damaged != nil {
			return nil //nolint:nilerr // a damaged record is encoded again
		}
		return records.Put(hashes[i], basis.Project(item))
	})
	if err == nil {
		err = records.Sync()
	}
	if err == nil {
		waiting.Discard()
	}
	return err
}

// shared counts the inputs that are among some hashes.
func shared(inputs []Input, hashes []store.Hash) (n int) {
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
