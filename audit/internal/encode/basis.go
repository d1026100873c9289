package encode

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/modality-bias-eval/modbias/audit/internal/store"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
)

// open finds the store's basis and its records. In a new store it first encodes the inputs that the basis is fitted
// on. These wait unprojected in the store, so they are encoded once, and a crash loses none of them.
func (t *tower[T]) open(ctx context.Context, all, own []input) error {
	basis, err := t.Store.Basis(t.modality)
	if err == nil && basis == nil && !t.ReadOnly {
		basis, err = t.makeBasis(ctx, all, own)
	}
	if err != nil || basis == nil {
		return err
	}
	// A basis keeps the directions in which its own inputs vary, and may have dropped those of another data set's cues.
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
	hashes := waiting.Hashes()
	err = parallel.For(ctx, len(hashes), func(i int) error {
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

// makeBasis uses the inputs with the lowest hashes: a random draw that depends on no seed, no order of rows and no
// sharding. It returns nil if none of them can be used.
//
// A shard encodes its own share of them first. It then waits for as long as others add records, and takes over
// what nobody does, so shards neither repeat each other's work nor need to run at the same time.
func (t *tower[T]) makeBasis(ctx context.Context, all, own []input) (*store.Basis, error) {
	drawn := slices.SortedFunc(slices.Values(all), func(a, b input) int { return bytes.Compare(a.hash[:], b.hash[:]) })
	drawn = drawn[:min(len(drawn), features.BasisItems)]
	b := basisMaker[T]{tower: t, drawn: drawn, later: len(own) - shared(own, hashesOf(drawn)), left: -1}
	for {
		waiting, err := t.Store.Records(t.modality, store.Unprojected)
		if err != nil {
			return nil, err
		}
		// Whoever publishes a basis discards the waiting records. So if some are gone or unreadable, look for a basis first.
		basis, err := t.Store.Basis(t.modality)
		done := basis != nil || err != nil
		if !done {
			done, err = b.step(ctx, waiting)
		}
		err = cmp.Or(err, waiting.Close())
		if done || err != nil {
			basis, unreadable := t.Store.Basis(t.modality)
			if basis != nil && ctx.Err() == nil {
				return basis, nil
			}
			return nil, cmp.Or(err, unreadable, ctx.Err())
		}
	}
}

type basisMaker[T any] struct {
	*tower[T]
	drawn  []input
	later  int           // inputs that follow the basis
	left   int           // how many were lacking after this process's last step; -1 before the first
	losses int           // how often more were lacking than that
	pace   time.Duration // how long it takes to encode a round of batches
}

// step does one piece of the work, and reports whether that was the last.
func (b *basisMaker[T]) step(ctx context.Context, waiting *store.Records) (done bool, err error) {
	lacking, err := b.missing(ctx, b.drawn, waiting)
	if err != nil {
		return false, err
	}
	if len(lacking) == 0 {
		return true, b.fit(ctx, waiting)
	}
	if b.left >= 0 && len(lacking) > b.left {
		b.losses++
		if b.losses > 3 {
			return false, fmt.Errorf("what is written to %s does not read back; check the disk, or name another folder with --features", b.Store.Root())
		}
	}
	round := b.Batch * len(b.Target.Lanes())
	next := b.Shard.share(lacking)
	switch {
	case len(next) > 0:
	case len(lacking) < b.left:
		b.left = len(lacking)
		select {
		case <-time.After(time.Second + 2*b.pace):
		case <-ctx.Done():
		}
		return false, ctx.Err()
	default: // each shard takes over from another place
		from := len(lacking) * b.Shard.Index / b.Shard.Count
		next = lacking[from:min(len(lacking), from+round)]
	}
	start := time.Now()
	err = b.encode(ctx, next, waiting, features.Identity(b.Model.Shape(b.modality)), b.later)
	rounds := (len(next) + round - 1) / round
	b.pace = time.Since(start) / time.Duration(rounds)
	b.left = len(lacking) - len(next)
	return false, err
}

func (b *basisMaker[T]) fit(ctx context.Context, waiting *store.Records) error {
	var items []features.Item
	for _, in := range b.drawn {
		if b.faults[in.hash] != nil {
			continue
		}
		item, err := waiting.Get(in.hash)
		if err != nil {
			return err
		}
		items = append(items, item)
	}
	if items == nil {
		return nil
	}
	positions, _ := b.Model.Shape(b.modality)
	basis, err := features.FitBasis(ctx, items, positions)
	if err == nil {
		_, err = b.Store.Publish(b.modality, basis, hashesOf(b.drawn)...)
	}
	return err
}

func hashesOf(inputs []input) (hashes []store.Hash) {
	for _, in := range inputs {
		hashes = append(hashes, in.hash)
	}
	return hashes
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
