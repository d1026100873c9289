package linalg

import (
	"encoding/binary"
	"errors"
	"math"
)

// Matrix is rows of float32, one after another. It is plain data, which encoding/gob can write.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// NewMatrix returns a matrix of zeros. Either size may be 0.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Data: make([]float32, rows*cols)}
}

// GobEncode takes four bytes for a value, where gob by itself takes six and much longer.
func (m Matrix) GobEncode() ([]byte, error) {
	shape := binary.LittleEndian.AppendUint64(nil, uint64(m.Rows))
	shape = binary.LittleEndian.AppendUint64(shape, uint64(m.Cols))
	return AppendFloat32(shape, m.Data), nil
}

// GobDecode reads what GobEncode has written.
func (m *Matrix) GobDecode(data []byte) error {
	if len(data) < 16 {
		return errors.New("a matrix is cut short")
	}
	m.Rows, m.Cols = int(binary.LittleEndian.Uint64(data)), int(binary.LittleEndian.Uint64(data[8:]))
	m.Data = FromFloat32(data[16:])
	return nil
}

// Row shares its memory with the matrix.
func (m Matrix) Row(i int) []float32 {
	return m.Data[i*m.Cols : (i+1)*m.Cols : (i+1)*m.Cols]
}

// Slice is the rows from first up to end, or up to the last if there are fewer. It shares their memory.
func (m Matrix) Slice(first, end int) Matrix {
	end = min(end, m.Rows)
	return Matrix{Rows: end - first, Cols: m.Cols, Data: m.Data[first*m.Cols : end*m.Cols]}
}

// Pick copies the given rows.
func (m Matrix) Pick(rows []int) Matrix {
	picked := NewMatrix(len(rows), m.Cols)
	for k, i := range rows {
		copy(picked.Row(k), m.Row(i))
	}
	return picked
}

// Transposed copies the matrix with its rows as columns.
func (m Matrix) Transposed() Matrix {
	turned := NewMatrix(m.Cols, m.Rows)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			turned.Data[j*m.Rows+i] = v
		}
	}
	return turned
}

// AddScaled adds scale × v to sum.
func AddScaled(sum []float32, scale float32, v []float32) {
	for j, value := range v {
		sum[j] += scale * value
	}
}

// Normalise scales v to a length of 1. A vector as short as rounding errors has no direction, and becomes 0.
func Normalise(v []float32) {
	length := math.Sqrt(float64(Dot(v, v)))
	if length < 1e-6 {
		clear(v)
		return
	}
	scale := float32(1 / length)
	for j := range v {
		v[j] *= scale
	}
}
