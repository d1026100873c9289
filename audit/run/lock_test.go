package run

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestWritersTakeTurns(t *testing.T) {
	dir := t.TempDir()
	var (
		inside  atomic.Int64
		writers sync.WaitGroup
	)
	for range 8 {
		writers.Go(func() {
			for range 10 {
				unlock, err := lock(dir, patience)
				if err != nil {
					t.Error(err)
					return
				}
				if inside.Add(1) != 1 {
					t.Error("two writers hold the lock")
				}
				time.Sleep(time.Millisecond)
				inside.Add(-1)
				unlock()
			}
		})
	}
	writers.Wait()
	if left := kit.Must(os.ReadDir(dir))(t); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}

func TestADeadWritersLockIsTakenOver(t *testing.T) {
	dir := t.TempDir()
	lateUnlock := kit.Must(lock(dir, patience))(t)
	kit.Must(lock(dir, time.Second))(t)
	lateUnlock()
	if holderOf(filepath.Join(dir, lockDir)) == "" {
		t.Error("the first writer has freed the second one's lock")
	}
}
