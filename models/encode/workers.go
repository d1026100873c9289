package encode

import (
	"context"
	"fmt"
	"io"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Workers runs batches side by side: one on each core, or a few on each GPU.
type Workers struct {
	Runtime string // its version

	workers  []worker
	encoders []*models.Encoder // the lanes of one device share one
	devices  int
	onGPU    bool
	batch    int
	log      io.Writer

	reloading sync.RWMutex // passes hold it for reading, so that no tower is freed under one
}

type worker struct {
	encoder *models.Encoder
	device  string
	fits    *atomic.Int64 // the largest batch that has not run out of memory
	turn    *sync.Mutex   // taken by each pass, once the device has room for only one
}

// Start loads the runtime.
func (s Setup) Start(ctx context.Context) (*Workers, error) {
	w := &Workers{onGPU: s.onGPU(), batch: s.Batch, log: s.Log}
	shared := map[engine.Target]worker{}
	for i, target := range s.Target.Lanes() {
		if _, ok := shared[target]; !ok {
			started, err := engine.Start(ctx, target, s.Offline, s.Log)
			if err != nil {
				return nil, err
			}
			w.Runtime = started.Version
			if s.Trace != "" {
				started.Trace = fmt.Sprint(s.Trace, "-", i)
			}
			encoder, err := s.encoder(started)
			if err != nil {
				return nil, err
			}
			w.encoders = append(w.encoders, encoder)
			w.devices++
			shared[target] = worker{encoder, target.Device(), new(atomic.Int64), new(sync.Mutex)}
			shared[target].fits.Store(int64(s.Batch))
		}
		w.workers = append(w.workers, shared[target])
	}
	return w, nil
}

// processors counts what computes independently: cores, or GPUs.
func (w *Workers) processors() int {
	if w.onGPU {
		return w.devices
	}
	return len(w.workers)
}

// Load readies a tower on each device, one after the other, since the first lays the weights out for the rest.
// If one device fails, those before it are freed.
func (w *Workers) Load(ctx context.Context, m features.Modality) error {
	return loadAll(ctx, w.encoders, m)
}

type loader interface {
	Load(context.Context, features.Modality) error
	Close() error
}

func loadAll[T loader](ctx context.Context, encoders []T, m features.Modality) error {
	for i, encoder := range encoders {
		if err := encoder.Load(ctx, m); err != nil {
			for _, loaded := range encoders[:i] {
				_ = loaded.Close() // it holds nothing that could be lost
			}
			return err
		}
	}
	return nil
}

// Unload frees the towers.
func (w *Workers) Unload() {
	for _, encoder := range w.encoders {
		_ = encoder.Close() // it holds nothing that could be lost
	}
}

// Work is what all workers have done so far.
func (w *Workers) Work() (sum models.Work) {
	for _, encoder := range w.encoders {
		work := encoder.Work()
		sum.Passes += work.Passes
		sum.FLOPs += work.FLOPs
	}
	return sum
}

// Passes is Images or Texts of models.Encoder.
type Passes[T any] = func(*models.Encoder, context.Context, []T, *features.Basis) ([]features.Item, error)

// Feed encodes prepared inputs, whose numbers rise and stay below n. emit gets each batch, from several goroutines.
func Feed[T any](ctx context.Context, w *Workers, passes Passes[T], basis *features.Basis, n int, inputs iter.Seq2[int, T],
	emit func(numbers []int, items []features.Item) error,
) error {
	type batch struct {
		numbers []int
		values  []T
	}
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan batch)
	for _, worker := range w.workers {
		group.Go(func() error {
			if w.onGPU {
				// CUDA's current device, and the runtime's cuBLAS handles, belong to a thread.
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
			}
			for b := range batches {
				items, err := inParts(ctx, w, worker, b.values, func(part []T) ([]features.Item, error) { return passes(worker.encoder, ctx, part, basis) })
				if err == nil {
					err = emit(b.numbers, items)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(batches)
		var b batch
		send := func() {
			select {
			case batches <- b:
			case <-ctx.Done():
			}
			b = batch{}
		}
		for i, value := range inputs {
			b.numbers = append(b.numbers, i)
			b.values = append(b.values, value)
			// The last batches shrink, so that the processors end together.
			if len(b.values) == w.batch || len(b.values)*w.processors() >= n-b.numbers[0] {
				send()
			}
			if ctx.Err() != nil {
				break
			}
		}
		if b.values != nil {
			send()
		}
		return ctx.Err()
	})
	return group.Wait()
}
