package encode

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modality-bias-eval/modbias/engine"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

func TestLanesTakeTurnsOnADeviceWithRoomForOneInput(t *testing.T) {
	var log strings.Builder
	w := &Workers{log: &log}
	lane := worker{new(models.Model).Encoder(&engine.Runtime{}), "cuda:0", new(atomic.Int64), new(sync.Mutex)}
	lane.fits.Store(8)
	var held atomic.Int64
	run := func(part []float32) ([]features.Item, error) {
		defer held.Add(-int64(len(part)))
		if held.Add(int64(len(part))) > 1 {
			return nil, engine.ErrMemory
		}
		time.Sleep(time.Millisecond) // so that lanes overlap if they may
		return []features.Item{{Whole: part}}, nil
	}
	values := []float32{1, 2, 3, 4, 5, 6, 7, 8}
	var lanes sync.WaitGroup
	for range 3 {
		lanes.Go(func() {
			items, err := inParts(t.Context(), w, lane, values, run)
			if !slices.EqualFunc(items, values, func(item features.Item, value float32) bool { return item.Whole[0] == value }) {
				t.Errorf("got %v and %v after:\n%s", items, err, &log)
			}
		})
	}
	lanes.Wait()

	_, err := inParts(t.Context(), w, lane, values, func([]float32) ([]features.Item, error) { return nil, engine.ErrMemory })
	if !errors.Is(err, engine.ErrMemory) || strings.Count(log.String(), "one lane at a time") != 1 {
		t.Errorf("with no room at all, got %v after:\n%s", err, &log)
	}
}
