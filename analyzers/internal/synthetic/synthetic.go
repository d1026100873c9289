// Package synthetic makes rows whose cues are known, for tests. No product code imports it.
package synthetic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
)

// Source draws vectors of one width.
type Source struct {
	*rand.Rand
	Width int
}

// New returns a source that always draws the same for a seed.
func New(seed uint64, width int) Source {
	return Source{Rand: rand.New(rand.NewPCG(seed, 0)), Width: width}
}

// Vector is standard normal noise.
func (s Source) Vector() []float32 {
	v := make([]float32, s.Width)
	for j := range v {
		v[j] = float32(s.NormFloat64())
	}
	return v
}

// Plus returns v + scale × other.
func Plus(v []float32, scale float32, other []float32) []float32 {
	sum := slices.Clone(v)
	for j := range sum {
		sum[j] += scale * other[j]
	}
	return sum
}

// Caption has five to ten words, from a vocabulary of 200.
func (s Source) Caption() string {
	words := make([]string, 5+s.IntN(6))
	for k := range words {
		word := s.IntN(200)
		words[k] = fmt.Sprintf("w%c%c", 'a'+word/20, 'a'+word%20)
	}
	return strings.Join(words, " ")
}

// Rows draws rows with all parts and no cue. Each is a group of its own, and the classes take turns.
func (s Source) Rows(count, classes int) []detect.Row {
	rows := make([]detect.Row, count)
	for i := range rows {
		rows[i] = detect.Row{Class: i % classes, Group: i}
		rows[i].Caption = s.Caption()
		for part := range detect.Parts {
			rows[i].Vectors[part] = s.Vector()
		}
	}
	return rows
}

// Samples drops the rows' classes and groups.
func Samples(rows []detect.Row) []detect.Sample {
	samples := make([]detect.Sample, len(rows))
	for i, row := range rows {
		samples[i] = row.Sample
	}
	return samples
}
