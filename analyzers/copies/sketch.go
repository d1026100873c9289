package copies

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// Sketch says on which side of each of 256 random planes a direction lies. Two directions at an angle θ are parted
// by a plane with probability θ/π (Charikar, 2002), so a few instructions rule out nearly all pairs.
type Sketch [4]uint64

const (
	sketchBits = 256
	// mostApart is the most bits in which the sketches of near copies are taken to differ. At a cosine of 0.7 they
	// differ in 65 on average, and in more than 96 for under one pair in 100,000. Unrelated rows differ in 128.
	mostApart = 96
)

// randomPlanes always returns the same planes for a width, so that no label depends on a seed.
func randomPlanes(width int) linalg.Matrix {
	rng := rand.New(rand.NewPCG(1, 1))
	planes := linalg.NewMatrix(sketchBits, width)
	for i := range planes.Data {
		planes.Data[i] = float32(rng.NormFloat64())
	}
	return planes
}

func sketch(units, planes linalg.Matrix) []Sketch {
	const atATime = 24
	room := make([]float32, atATime*sketchBits)
	sketches := make([]Sketch, units.Rows)
	for first := 0; first < units.Rows; first += atATime {
		heights := linalg.ProductsInto(room, units.Slice(first, first+atATime), planes)
		for word := range len(heights.Data) / 64 {
			sketches[first+word/len(Sketch{})][word%len(Sketch{})] = positive(heights.Data[64*word:][:64])
		}
	}
	return sketches
}

// positive has a bit for each height, the first in its lowest place.
func positive(heights []float32) (word uint64) {
	for _, height := range heights {
		word = word>>1 | uint64(-max(0, int64(int32(math.Float32bits(height)))))&(1<<63) // a branch here could not be predicted
	}
	return word
}

// apart counts the bits in which two sketches differ.
func (s *Sketch) apart(o *Sketch) int {
	return bits.OnesCount64(s[0]^o[0]) + bits.OnesCount64(s[1]^o[1]) + bits.OnesCount64(s[2]^o[2]) + bits.OnesCount64(s[3]^o[3])
}

// alike lists the others that may be near copies.
func (s Sketch) alike(others []Sketch) []int {
	var found []int
	for i := s.next(others, 0); i < len(others); i = s.next(others, i+1) {
		found = append(found, i)
	}
	return found
}

// next finds the first sketch that is alike, from the given one on, or returns their number. Large data spends
// most of its search in this loop, which calls nothing, so that its values stay in registers.
func (s Sketch) next(others []Sketch, from int) int {
	s0, s1, s2, s3 := s[0], s[1], s[2], s[3]
	for i := from; i < len(others); i++ {
		o := &others[i]
		apart := bits.OnesCount64(s0^o[0]) + bits.OnesCount64(s1^o[1]) + bits.OnesCount64(s2^o[2]) + bits.OnesCount64(s3^o[3])
		if apart <= mostApart {
			return i
		}
	}
	return len(others)
}
