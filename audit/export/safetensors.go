package export

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
)

// writeSafetensors streams the arrays behind their header. The format has no strings, so a string becomes a row of
// UTF-8 bytes that is padded with zeros.
func writeSafetensors(w io.Writer, s *sheet) error {
	type entry struct {
		Type    string `json:"dtype"`
		Shape   []int  `json:"shape"`
		Offsets [2]int `json:"data_offsets"`
	}
	// The widest types go first, which keeps every array aligned.
	arrays := slices.Clone(s.arrays)
	slices.SortStableFunc(arrays, func(a, b array) int { return b.kind.size - a.kind.size })
	entries, end := map[string]entry{}, 0
	for _, a := range arrays {
		shape := append([]int{s.rows}, a.shape...)
		if a.kind == text {
			shape = append(shape, s.longest(a, func(row []byte) int { return len(row) }))
		}
		start := end
		end += a.kind.size * elements(shape)
		entries[a.name] = entry{a.kind.safetensors, shape, [2]int{start, end}}
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	if _, err := w.Write(append(le.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, a := range arrays {
		size := a.kind.size * elements(entries[a.name].Shape[1:])
		if err := s.stream(w, a, func(row []byte) []byte { return append(row, make([]byte, size-len(row))...) }); err != nil {
			return err
		}
	}
	return nil
}

func namesInSafetensors(file *os.File, _ int64) ([]string, error) {
	const lengthBytes, longestHeader = 8, 1 << 20 // an export's header has a few thousand bytes
	var header map[string]json.RawMessage
	err := json.NewDecoder(io.NewSectionReader(file, lengthBytes, longestHeader)).Decode(&header)
	return slices.Collect(maps.Keys(header)), err
}
