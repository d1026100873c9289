package parallel

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
)

func TestFor(t *testing.T) {
	visits := make([]int, 1000)
	if err := For(t.Context(), len(visits), func(i int) error { visits[i]++; return nil }); err != nil {
		t.Fatal(err)
	}
	for i, n := range visits {
		if n != 1 {
			t.Fatalf("%d was visited %d times", i, n)
		}
	}
	failure := errors.New("failure")
	if err := For(t.Context(), 1<<40, func(int) error { return failure }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := For(ctx, 1<<40, func(int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAheadKeepsOrderAndBounds(t *testing.T) {
	const depth, stop = 4, 100
	var prepared atomic.Int64
	next := 0
	for i, square := range Ahead(1000, depth, func(i int) int { prepared.Add(1); return i * i }) {
		if i != next || square != i*i {
			t.Fatalf("got %d and %d at turn %d", i, square, next)
		}
		next++
		if next == stop {
			break
		}
	}
	if n := prepared.Load(); next != stop || n > stop+depth+1 {
		t.Errorf("%d were prepared for the %d that were taken", n, next)
	}
}
