package encode

import (
	"encoding/binary"
	"slices"

	"github.com/modality-bias-eval/modbias/models/store"
)

// Shard is one of Count parts of the work. The zero value is all of it.
type Shard struct{ Index, Count int }

// owns goes by content, so an input has one owner however often it recurs, and wherever.
func (s Shard) owns(hash store.Hash) bool {
	return s.Count < 2 || binary.BigEndian.Uint64(hash[24:])%uint64(s.Count) == uint64(s.Index)
}

func (s Shard) share(inputs []input) []input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return !s.owns(in.hash) })
}
