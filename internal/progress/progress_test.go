package progress

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// slowLog lets other goroutines run in the middle of a write, and notes if one of them writes too.
type slowLog struct{ writers, overlaps atomic.Int64 }

func (l *slowLog) Write(p []byte) (int, error) {
	if l.writers.Add(1) > 1 {
		l.overlaps.Add(1)
	}
	time.Sleep(time.Millisecond)
	l.writers.Add(-1)
	return len(p), nil
}

func TestALogIsWrittenByOneGoroutineAtATime(t *testing.T) {
	var (
		log     slowLog
		running sync.WaitGroup
	)
	for i := range 20 {
		running.Go(func() { Note(&log, "line %d", i) })
	}
	running.Wait()
	if n := log.overlaps.Load(); n > 0 {
		t.Errorf("%d writes overlapped", n)
	}
}
