package encode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Setup is a model and the way that it is run.
type Setup struct {
	Model   *models.Model
	Target  engine.Target
	Batch   int
	Masked  bool // the core and rest passes are wanted
	Offline bool
	Trace   string // as in engine.Runtime
	Log     io.Writer
}

// Lanes runs batches side by side: one on each core, or on each GPU.
type Lanes struct {
	Runtime string // its version

	lanes    []lane
	encoders []*models.Encoder // cores share one
	batch    int
	log      io.Writer
}

type lane struct {
	encoder *models.Encoder
	device  string
	fits    *atomic.Int64 // the largest batch that has not run out of memory
}

// Start loads the runtime.
func (s Setup) Start(ctx context.Context) (*Lanes, error) {
	l := &Lanes{batch: s.Batch, log: s.Log}
	shared := map[engine.Target]lane{}
	for i, target := range s.Target.Lanes() {
		if _, ok := shared[target]; !ok {
			runtime, err := engine.Start(ctx, target, s.Offline, s.Log)
			if err != nil {
				return nil, err
			}
			if l.Runtime = runtime.Version; s.Trace != "" {
				runtime.Trace = fmt.Sprint(s.Trace, "-", i)
			}
			encoder := s.Model.WholeEncoder(runtime)
			if s.Masked {
				encoder = s.Model.Encoder(runtime)
			}
			shared[target], l.encoders = lane{encoder, target.Device(), new(atomic.Int64)}, append(l.encoders, encoder)
			shared[target].fits.Store(int64(s.Batch))
		}
		l.lanes = append(l.lanes, shared[target])
	}
	return l, nil
}

// Load readies a tower on each device, one after the other, since the first lays the weights out for the rest.
func (l *Lanes) Load(ctx context.Context, m features.Modality) error {
	for _, encoder := range l.encoders {
		if err := encoder.Load(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// Unload frees the towers.
func (l *Lanes) Unload() {
	for _, encoder := range l.encoders {
		_ = encoder.Close() // it holds nothing that could be lost
	}
}

// Work is what all lanes have done so far.
func (l *Lanes) Work() (sum models.Work) {
	for _, encoder := range l.encoders {
		work := encoder.Work()
		sum.Passes, sum.FLOPs = sum.Passes+work.Passes, sum.FLOPs+work.FLOPs
	}
	return sum
}

// Passes is Images or Texts of models.Encoder.
type Passes[T any] = func(*models.Encoder, context.Context, []T, *features.Basis) ([]features.Item, error)

// Feed encodes prepared inputs, whose numbers rise and stay below n. emit gets each batch, from several goroutines.
func Feed[T any](ctx context.Context, l *Lanes, passes Passes[T], basis *features.Basis, n int, inputs iter.Seq2[int, T],
	emit func(numbers []int, items []features.Item) error,
) error {
	type batch struct {
		numbers []int
		values  []T
	}
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan batch)
	for _, lane := range l.lanes {
		group.Go(func() error {
			for b := range batches {
				items, err := fitted(lane, b.values, l.log, func(part []T) ([]features.Item, error) { return passes(lane.encoder, ctx, part, basis) })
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
			b.numbers, b.values = append(b.numbers, i), append(b.values, value)
			// The last batches shrink, so that the lanes end together.
			if len(b.values) == l.batch || len(b.values)*len(l.lanes) >= n-b.numbers[0] {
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

// fitted runs a batch in parts that fit the lane's memory. Each time that memory runs out, parts become half as large.
func fitted[T any](l lane, values []T, log io.Writer, run func([]T) ([]features.Item, error)) (items []features.Item, err error) {
	for len(items) < len(values) {
		rest := values[len(items):]
		part := rest[:min(len(rest), int(l.fits.Load()))]
		done, err := run(part)
		if errors.Is(err, engine.ErrMemory) && len(part) > 1 {
			l.fits.Store(int64(len(part) / 2))
			progress.Note(log, "Memory ran out on %s; going on with batches of %d", l.device, len(part)/2)
			continue
		}
		if err != nil {
			return nil, err
		}
		items = slices.Concat(items, done)
	}
	return items, nil
}
