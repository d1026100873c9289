package graph

import (
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sys/cpu"
)

// This file prepares weights for matrix products in 8 bits. The operators that prepare the inputs, and
// multiply, are in engine/internal/operators.
//
// A row is rounded to levels that just cover its largest value, so a few large channels would leave the others hardly
// any. Each block of channels is therefore first turned by a Walsh-Hadamard transform, which spreads every channel
// evenly over the block. The weights are turned alike, and so the product stays what it was.

const (
	// RotationBlock is how many channels are turned together.
	RotationBlock = 128
	// zeroLevel is the level that stands for 0 in a rounded input.
	zeroLevel = 128
)

// AVX2 adds products in 16 bits, and widening the sums costs as much as multiplying. So levels are kept small enough for
// a whole group of channels to be added first. Each span has two groups, which take turns at pairs of channels.
const (
	span = 64
	// A group's sum is at most the product of two Euclidean lengths: those of its inputs' levels and of its weights'.
	longestInput   = 192
	longestWeights = math.MaxInt16 / longestInput
	// mostInAPair bounds a pair's positive weights together, and its negative ones. They meet levels of up to 255 in
	// one instruction, which would clip its sum, and 255 × 128 just fits.
	mostInAPair = 128
)

// PaddedDepth is a number of channels, padded to whole blocks.
func PaddedDepth(channels int) int { return roundUp(channels, RotationBlock) }

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// Scatter flips the signs of a fixed half of the factors. Channels of one sign, as a GELU gives them, would otherwise
// all add up in the first channel of their turned block.
func Scatter(factors []float32) {
	coin := rand.NewPCG(0, 0)
	for i := range factors {
		if coin.Uint64()%2 == 1 {
			factors[i] = -factors[i]
		}
	}
}

// RoundedMatrix is a layer's weights in whole numbers.
type RoundedMatrix struct {
	Depth  int
	Levels []float32 // [output, Depth]
	Steps  []float32 // for each output: what a level is worth
	Sums   []float32 // for each output: the sum of its levels
}

// RoundMatrix prepares an [output, channel] matrix for inputs whose channels are divided by the factors.
func RoundMatrix(weights, factors []float32) RoundedMatrix {
	m := RoundedMatrix{Depth: PaddedDepth(len(factors))}
	m.Levels = make([]float32, len(weights)/len(factors)*m.Depth)
	for output := range len(weights) / len(factors) {
		row := m.Levels[output*m.Depth:][:m.Depth]
		for i, f := range factors {
			row[i] = weights[output*len(factors)+i] * f
		}
		for block := range slices.Chunk(row, RotationBlock) {
			turn(block)
		}
		step := stepFor(row)
		sum := float32(0)
		for i, v := range row {
			row[i] = float32(math.RoundToEven(float64(v / step)))
			sum += row[i]
		}
		// Turning both sides has made their product RotationBlock times as large.
		m.Steps = append(m.Steps, step/RotationBlock)
		m.Sums = append(m.Sums, sum)
	}
	return m
}

// turn is the Walsh-Hadamard transform, unscaled: each stage replaces pairs by their sum and difference.
func turn(block []float32) {
	for apart := 1; apart < len(block); apart *= 2 {
		for start := 0; start < len(block); start += 2 * apart {
			for i := start; i < start+apart; i++ {
				block[i], block[i+apart] = block[i]+block[i+apart], block[i]-block[i+apart]
			}
		}
	}
}

// stepFor is the finest step at which a row's levels keep to mostInAPair and longestWeights. Both leave room for each
// level to be rounded up by a half.
func stepFor(row []float32) float32 {
	step := 1e-20 // for a row of zeros
	for channels := range slices.Chunk(row, span) {
		var squares [2]float64
		for i := 0; i < span; i += 2 {
			a, b := float64(channels[i]), float64(channels[i+1])
			squares[i/2%2] += a*a + b*b
			step = max(step, max(math.Abs(a), math.Abs(b), math.Abs(a+b))/(mostInAPair-1))
		}
		step = max(step, math.Sqrt(max(squares[0], squares[1]))/(longestWeights-math.Sqrt(span/2)/2))
	}
	return float32(step)
}

// UsePanels says that our own product has a kernel for this processor's best instructions: AVX2 alone, or AVX-512 with
// 8-bit dot products (VNNI), or AMX. Elsewhere the runtime's product is used, which gives the same bits.
var UsePanels = cpu.X86.HasAVX512VNNI || onlyAVX2

var onlyAVX2 = cpu.X86.HasAVX2 && !cpu.X86.HasAVX512BW && !cpu.X86.HasAVXVNNI

// panel is how many outputs our own product computes at a time.
const panel = 16

// PanelsSize is the length of the Panels of a matrix with so many channels and outputs.
func PanelsSize(channels, outputs int) int { return PaddedDepth(channels) * roundUp(outputs, panel) }

// Panels lays the levels out in the order in which our own product reads them: by panel, then by four channels, then
// by output.
func (m RoundedMatrix) Panels() []float32 {
	panels := make([]float32, PanelsSize(m.Depth, len(m.Steps)))
	for output := range m.Steps {
		row := m.Levels[output*m.Depth:][:m.Depth]
		own := panels[output/panel*panel*m.Depth+output%panel*4:]
		for i := 0; i < m.Depth; i += 4 {
			copy(own[i*panel:], row[i:i+4])
		}
	}
	return panels
}
