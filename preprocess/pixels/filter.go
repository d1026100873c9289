package pixels

import "math"

// Filter is the way in which a resize weighs the pixels around each new one.
type Filter int

// Pillow's filters of these names.
const (
	Bicubic Filter = iota
	Bilinear
)

func (f Filter) String() string { return kernels[f].name }

// A kernel weighs an input sample by its distance from the centre of an output sample.
type kernel struct {
	name   string
	radius float64 // the distance from which the weight is 0
	weight func(distance float64) float64
}

var kernels = [...]kernel{
	Bicubic:  {"bicubic", 2, cubic},
	Bilinear: {"bilinear", 1, triangle},
}

func triangle(distance float64) float64 { return max(0, 1-math.Abs(distance)) }

// cubic is Keys's kernel with a = -1/2.
func cubic(distance float64) float64 {
	x := math.Abs(distance)
	switch {
	case x < 1:
		return (1.5*x-2.5)*x*x + 1
	case x < 2:
		return (((x-5)*x+8)*x - 4) * -0.5
	}
	return 0
}
