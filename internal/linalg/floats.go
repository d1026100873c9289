package linalg

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/x448/float16"
)

// AppendFloat32 appends values as float32.
func AppendFloat32(dst []byte, values []float32) []byte {
	dst = slices.Grow(dst, 4*len(values))
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(v))
	}
	return dst
}

// AppendFloat16 appends values as IEEE float16.
func AppendFloat16(dst []byte, values []float32) []byte {
	dst = slices.Grow(dst, 2*len(values))
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint16(dst, float16.Fromfloat32(v).Bits())
	}
	return dst
}

// FromFloat32 reads float32 values.
func FromFloat32(data []byte) []float32 {
	out := make([]float32, len(data)/4)
	for i := range out {
		out[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return out
}

var halves = sync.OnceValue(func() *[1 << 16]float32 {
	var table [1 << 16]float32
	for bits := range table {
		table[bits] = float16.Frombits(uint16(bits)).Float32()
	}
	return &table
})

// FromFloat16 reads IEEE float16 values.
func FromFloat16(data []byte) []float32 {
	table := halves()
	out := make([]float32, len(data)/2)
	for i := range out {
		out[i] = table[binary.LittleEndian.Uint16(data[2*i:])]
	}
	return out
}

// Finite reports whether no value is NaN or infinite.
func Finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 })
}

// Cosine is the cosine between two vectors of one length.
func Cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range max(len(a), len(b)) {
		x, y := float64(a[i]), float64(b[i])
		ab += x * y
		aa += x * x
		bb += y * y
	}
	return ab / math.Sqrt(aa*bb)
}
