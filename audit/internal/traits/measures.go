package traits

import (
	"image"
	"math"
	"math/cmplx"
	"slices"

	"github.com/disintegration/imaging"
	"gonum.org/v1/gonum/stat"

	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
)

// measures lists what is measured of a picture, with the words for less and for more of it.
var measures = []struct {
	less, more string
	of         func(*subject) float64
}{
	{"less colour", "more colour", func(s *subject) float64 { return s.sum(cmplx.Abs) }},
	{"nearly one hue", "", hueSpread},
	{"cooler", "warmer", func(s *subject) float64 {
		return s.sum(func(c complex128) float64 { return real(c / cmplx.Rect(1, math.Pi/6)) })
	}},
	{"", "vivid red", vivid(0)},
	{"", "vivid yellow", vivid(50)},
	{"", "vivid green", vivid(120)},
	{"", "vivid blue", vivid(220)},
	{"", "vivid pink or purple", vivid(300)},
	{"darker", "brighter", func(s *subject) float64 { return stat.Mean(s.small.values, nil) }},
	{"less contrast", "more contrast", func(s *subject) float64 { return stat.StdDev(s.small.values, nil) }},
	{"darker corners", "", cornerLight},
	{"smoother", "more noise or fine detail", medianStep},
	{"blurred", "sharper", sharpness},
	{"", "blocky as from heavy compression", blockiness},
	{"", "a plain border or band", plainEdges},
	{"", "straight cuts", straightCuts},
	{"taller", "wider", func(s *subject) float64 { return float64(s.size.X) / float64(s.size.Y) }},
	{"fewer pixels", "more pixels", func(s *subject) float64 { return float64(s.size.X * s.size.Y) }},
	{"smaller files", "larger files", func(s *subject) float64 { return float64(s.bytes) }},
}

// measured is all that is kept of a picture.
type measured struct {
	values []float64 // by measure
	tiny   plane     // in which a mark is sought
}

// subject is a picture in the forms that the measures need.
type subject struct {
	small   plane        // at about the size at which a model sees it
	native  plane        // its top left, pixel for pixel
	colours []complex128 // of small's pixels, as arrows on the colour wheel
	size    image.Point
	bytes   int
}

// measureAll passes over a picture that has gone since it was encoded.
func measureAll(samples []*run.Sample) (all []measured) {
	for _, s := range samples {
		if img, bytes, err := picture.Open(s); err == nil {
			all = append(all, measure(img, bytes))
		}
	}
	return all
}

func measure(img *image.NRGBA, bytes int) measured {
	const side, nativeSide = 224, 512
	small := imaging.Resize(img, side, side, imaging.Linear)
	s := &subject{small: lightOf(small), native: lightOf(imaging.Crop(img, image.Rect(0, 0, nativeSide, nativeSide))), size: img.Rect.Size(), bytes: bytes}
	for at := 0; at < len(small.Pix); at += 4 {
		red, green, blue := float64(small.Pix[at]), float64(small.Pix[at+1]), float64(small.Pix[at+2])
		s.colours = append(s.colours, complex(red-(green+blue)/2, (green-blue)*math.Sqrt(3)/2))
	}
	m := measured{tiny: lightOf(imaging.Resize(small, markSide, markSide, imaging.Box))}
	for _, entry := range measures {
		m.values = append(m.values, entry.of(s))
	}
	return m
}

func (s *subject) sum(of func(colour complex128) float64) (total float64) {
	for _, c := range s.colours {
		total += of(c)
	}
	return total
}

func hueSpread(s *subject) float64 {
	strength := s.sum(cmplx.Abs)
	net := math.Hypot(s.sum(func(c complex128) float64 { return real(c) }), s.sum(func(c complex128) float64 { return imag(c) }))
	return (strength - net) / (strength + 1)
}

// vivid counts the pixels of a strong colour within 25 degrees of a hue.
func vivid(degrees float64) func(*subject) float64 {
	const strong, within = 150, 0.47 // the tangent of that angle
	turn := cmplx.Rect(1, -degrees*math.Pi/180)
	return func(s *subject) float64 {
		return s.sum(func(c complex128) float64 {
			c *= turn
			if real(c) > strong && math.Abs(imag(c)) < within*real(c) {
				return 1
			}
			return 0
		})
	}
}

// cornerLight is that of the brightest corner, to that of the whole.
func cornerLight(s *subject) (brightest float64) {
	const inset = 4
	p := s.small
	for _, x := range []int{inset, p.width - 1 - inset} {
		brightest = max(brightest, p.at(x, inset), p.at(x, p.height-1-inset))
	}
	return brightest / (stat.Mean(p.values, nil) + 1)
}

// medianStep sees noise, which is everywhere, and not edges, which are few.
func medianStep(s *subject) float64 {
	var steps []float64
	for _, line := range s.small.rows() {
		for k := 1; k < len(line); k++ {
			steps = append(steps, math.Abs(line[k]-line[k-1]))
		}
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}

// sharpness compares how fast the light bends with how fast it changes, which takes the contrast out.
func sharpness(s *subject) float64 {
	var bends, steps float64
	for _, line := range s.small.lines() {
		for k := 2; k < len(line); k++ {
			bends += math.Abs(line[k] - 2*line[k-1] + line[k-2])
			steps += math.Abs(line[k] - line[k-1])
		}
	}
	return bends / (steps + 1)
}

// blockiness compares the steps between JPEG's blocks of 8 pixels with those inside them.
func blockiness(s *subject) float64 {
	var between, inside float64
	for _, line := range s.native.lines() {
		for k := 1; k < len(line); k++ {
			if k%8 == 0 {
				between += math.Abs(line[k] - line[k-1])
			} else {
				inside += math.Abs(line[k] - line[k-1])
			}
		}
	}
	return between / (inside + 1)
}

// plainEdges counts the sides along which the light does not change.
func plainEdges(s *subject) (sides float64) {
	const flat = 2
	for _, lines := range [][][]float64{s.small.rows(), s.small.columns()} {
		for _, line := range [][]float64{lines[1], lines[len(lines)-2]} {
			if stat.StdDev(line, nil) < flat {
				sides++
			}
		}
	}
	return sides
}

// straightCuts is the shorter of the longest level cut and the longest upright one, away from the picture's edges.
// A cut is a step that is several times those beside it, which a lens does not make. JPEG does, between its blocks.
func straightCuts(s *subject) float64 {
	const inset, leastStep, gaps = 4, 6, 2
	longest := func(lines [][]float64) (most float64) {
		for k := inset; k < len(lines)-inset; k++ {
			length := 0.0
			for i := range lines[k] {
				step := math.Abs(lines[k][i] - lines[k-1][i])
				beside := math.Abs(lines[k+1][i]-lines[k][i]) + math.Abs(lines[k-1][i]-lines[k-2][i])
				if step > leastStep && step > 2*beside && k%8 != 0 {
					length++
				} else {
					length = max(0, length-gaps)
				}
				most = max(most, length)
			}
		}
		return most
	}
	return min(longest(s.native.rows()), longest(s.native.columns()))
}
