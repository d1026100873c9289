// Package seeded derives all randomness from the user's seed, with a stream of its own for each purpose.
package seeded

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
)

func digest(seed int64, purpose, name string) [32]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%s", seed, purpose, name))
}

// Rand returns the generator for a purpose.
func Rand(seed int64, purpose string) *rand.Rand {
	return rand.New(rand.NewChaCha8(digest(seed, purpose, "")))
}

// Draw is the random number of one named thing. It depends on nothing else, such as the order of rows.
func Draw(seed int64, purpose, name string) uint64 {
	sum := digest(seed, purpose, name)
	return binary.LittleEndian.Uint64(sum[:])
}

// Order shuffles 0 to n-1 by their names. The first k are a random subset that is part of every larger one.
func Order(seed int64, purpose string, n int, name func(i int) string) []int {
	order, draws := make([]int, n), make([]uint64, n)
	for i := range order {
		order[i], draws[i] = i, Draw(seed, purpose, name(i))
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(draws[a], draws[b]), a-b) })
	return order
}

// Subset is the first k of Order, in ascending order.
func Subset(seed int64, purpose string, n, k int, name func(i int) string) []int {
	return slices.Sorted(slices.Values(Order(seed, purpose, n, name)[:min(n, k)]))
}
