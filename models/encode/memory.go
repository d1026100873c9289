package encode

import (
	"context"
	"errors"
	"slices"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/models/features"
)

// alone is the size below 1: inputs run singly, and only one lane of the device runs at a time.
const alone = 0

// inParts runs a batch in parts that fit the lane's device. Each time that memory runs out, parts become smaller.
func inParts[T any](ctx context.Context, w *Workers, lane worker, values []T, run func([]T) ([]features.Item, error)) (items []features.Item, err error) {
	try := func(rest []T) (done []features.Item, fits int, err error) {
		w.reloading.RLock()
		defer w.reloading.RUnlock()
		fits = int(lane.fits.Load())
		if fits == alone {
			lane.turn.Lock()
			defer lane.turn.Unlock()
		}
		done, err = run(rest[:min(len(rest), max(fits, 1))])
		return done, fits, err
	}
	for len(items) < len(values) {
		rest := values[len(items):]
		done, fits, err := try(rest)
		// Even a part of one is tried again, since the other lanes may be what has filled the memory.
		if errors.Is(err, engine.ErrMemory) && fits != alone {
			err = w.makeRoom(ctx, lane, fits, min(len(rest), fits))
		}
		if err != nil {
			return nil, err
		}
		items = slices.Concat(items, done)
	}
	return items, nil
}

// makeRoom follows a part that ran out of memory, when parts of up to fits inputs were allowed. A session never gives
// back what it has taken, so a smaller batch alone would leave the other tower no room: both are loaded afresh.
func (w *Workers) makeRoom(ctx context.Context, lane worker, fits, failed int) error {
	w.reloading.Lock()
	defer w.reloading.Unlock()
	// Lanes of one device run out together, and only the first of them lowers the size.
	if int(lane.fits.Load()) != fits {
		return nil
	}
	smaller := alone
	if fits > 1 {
		// A short last batch says little about the size that fits, so one step goes no lower than a quarter.
		smaller = max(failed/2, fits/4, 1)
	}
	lane.fits.Store(int64(smaller))
	if smaller == alone {
		progress.Note(w.log, "Memory ran out on %s; going on with one lane at a time", lane.device)
	} else {
		progress.Note(w.log, "Memory ran out on %s; going on with batches of %d", lane.device, smaller)
	}
	return lane.encoder.Reload(ctx)
}
