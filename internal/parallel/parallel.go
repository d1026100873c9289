// Package parallel spreads independent work over all cores.
package parallel

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls do for 0 to n-1. It stops at the first error, or when ctx ends.
func For(ctx context.Context, n int, do func(i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && inner.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Ahead yields prepare(0) to prepare(n-1) in order. It keeps about depth results ready while the caller works.
func Ahead[T any](n, depth int, prepare func(i int) T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		queue := make(chan chan T, depth)
		cores := make(chan struct{}, runtime.GOMAXPROCS(0))
		stop := make(chan struct{})
		var running sync.WaitGroup
		defer running.Wait()
		defer close(stop)
		running.Go(func() {
			for i := range n {
				slot := make(chan T, 1)
				select {
				case queue <- slot:
				case <-stop:
					return
				}
				cores <- struct{}{}
				running.Go(func() {
					slot <- prepare(i)
					<-cores
				})
			}
		})
		for i := range n {
			if !yield(i, <-<-queue) {
				return
			}
		}
	}
}
