// Package scenes draws simple pictures with captions that describe them, for the demo and the tests.
//
// The scenes differ in many ways at once. Pictures that differ only in a colour would rightly be taken for near copies.
package scenes

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"golang.org/x/image/vector"
)

// Count is the number of different scenes.
const Count = 240

// far keeps the patterns' coordinates positive.
const side, far = 224, 1000

type paint struct {
	name   string
	colour color.NRGBA
}

var colours = [...]paint{
	{"red", color.NRGBA{220, 30, 30, 255}}, {"orange", color.NRGBA{250, 140, 10, 255}},
	{"yellow", color.NRGBA{250, 220, 20, 255}}, {"green", color.NRGBA{30, 160, 50, 255}},
	{"blue", color.NRGBA{30, 70, 220, 255}}, {"purple", color.NRGBA{130, 40, 180, 255}},
	{"pink", color.NRGBA{250, 120, 190, 255}}, {"turquoise", color.NRGBA{30, 210, 200, 255}},
}

var grounds = [...]paint{
	{"white", color.NRGBA{250, 250, 250, 255}}, {"black", color.NRGBA{12, 12, 12, 255}}, {"grey", color.NRGBA{128, 128, 128, 255}},
	{"brown", color.NRGBA{100, 62, 30, 255}}, {"beige", color.NRGBA{225, 205, 165, 255}},
}

// patterns says, for each kind of ground, which pixels are shaded.
var patterns = []struct {
	name   string
	shaded func(x, y int) bool
}{
	{"plain", func(int, int) bool { return false }},
	{"striped", func(x, _ int) bool { return x/14%2 == 0 }},
	{"checked", func(x, y int) bool { return (x/28+y/28)%2 == 0 }},
	{"dotted", func(x, y int) bool { return math.Hypot(float64(x%22-11), float64(y%22-11)) < 4 }},
	{"wavy", func(x, y int) bool { return int(float64(y+20)+8*math.Sin(float64(x)/9))/12%2 == 0 }},
	{"brick", func(x, y int) bool { return y%20 < 3 || (x+y/20%2*22)%44 < 3 }},
	{"ringed", func(x, y int) bool { return int(math.Hypot(float64(x-far-side/2), float64(y-far-side/2)))/13%2 == 0 }},
}

// Draw makes scene n of Count: two shapes, each in a colour, on a patterned ground. No two scenes have the same two shapes in the same order.
func Draw(n int) (*image.NRGBA, string) {
	rng := rand.New(rand.NewPCG(uint64(n), 0))
	back, pattern := grounds[rng.IntN(len(grounds))], patterns[n%len(patterns)]
	img := image.NewNRGBA(image.Rect(0, 0, side, side))
	// Each scene has its own view of the pattern. With the same one, two would be one picture under other stickers.
	view := rand.New(rand.NewPCG(uint64(n), 1))
	turn := cmplx.Rect(0.55+0.9*view.Float64(), 2*math.Pi*view.Float64())
	shift := complex(far+side*view.Float64(), far+side*view.Float64())
	for y := range side {
		for x := range side {
			c := back.colour
			at := complex(float64(x-side/2), float64(y-side/2))*turn + shift
			if pattern.shaded(int(real(at)), int(imag(at))) {
				c = shade(c)
			}
			img.SetNRGBA(x, y, c)
		}
	}

	first := n % len(shapes)
	second := (first + 1 + n/len(shapes)) % len(shapes)
	paints := rng.Perm(len(colours))
	rise := rng.Float64() - 0.5
	var named []string
	for k, s := range []shape{shapes[first], shapes[second]} {
		direction := float64(2*k - 1)
		centre := point{side * (0.5 + 0.23*direction), side * (0.47 + 0.36*rise*direction)}
		s.fill(img, centre, side*(0.19+0.04*rng.Float64()), colours[paints[k]].colour)
		named = append(named, colours[paints[k]].name+" "+s.name)
	}
	things := fmt.Sprintf("one %s and one %s", named[0], named[1])
	ground := fmt.Sprintf("a %s %s background", pattern.name, back.name)
	if rng.IntN(2) == 0 {
		return img, things + " on " + ground
	}
	return img, ground + " with " + things
}

// shade moves a colour toward the other end of the scale, so that a pattern shows on white and on black.
func shade(c color.NRGBA) color.NRGBA {
	const step = 50
	if c.G < 100 {
		return color.NRGBA{c.R + step, c.G + step, c.B + step, 255}
	}
	return color.NRGBA{c.R - step, c.G - step, c.B - step, 255}
}

func (s shape) fill(img draw.Image, centre point, radius float64, c color.Color) {
	outline := vector.NewRasterizer(side, side)
	for k, corner := range s.corners {
		to := outline.LineTo
		if k == 0 {
			to = outline.MoveTo
		}
		to(float32(centre.x+radius*corner.x), float32(centre.y+radius*corner.y))
	}
	outline.ClosePath()
	outline.Draw(img, img.Bounds(), image.NewUniform(c), image.Point{})
}
