// Package scenes draws simple pictures with captions that describe them, for the demo and the tests.
package scenes

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"path/filepath"

	"golang.org/x/image/vector"

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/table"
)

// Count is the number of different scenes.
const Count = len(colours) * len(shapes) * len(grounds)

const side = 224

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

// A shape is an outline, as corners within the unit circle.
var shapes = [...]struct {
	name    string
	corners int
	corner  func(k int) (x, y float64)
}{
	{"circle", 90, func(k int) (float64, float64) { return polar(0.9, float64(k)/90) }},
	{"square", 4, func(k int) (float64, float64) { return polar(1.1, (float64(k)+0.5)/4) }},
	{"triangle", 3, func(k int) (float64, float64) { return polar(1.1, float64(k)/3) }},
	{"star", 10, func(k int) (float64, float64) { return polar(1.1-0.65*float64(k%2), float64(k)/10) }},
	{"heart", 90, func(k int) (float64, float64) {
		t := 2 * math.Pi * float64(k) / 90
		return math.Pow(math.Sin(t), 3), (5*math.Cos(2*t) + 2*math.Cos(3*t) + math.Cos(4*t) - 13*math.Cos(t)) / 16
	}},
	{"flower", 120, func(k int) (float64, float64) {
		return polar(0.35+0.7*math.Abs(math.Cos(6*math.Pi*float64(k)/120)), float64(k)/120)
	}},
}

func polar(radius, turns float64) (x, y float64) {
	return radius * math.Sin(2*math.Pi*turns), -radius * math.Cos(2*math.Pi*turns)
}

// Draw makes scene n of Count: one shape in one colour, on a plain ground.
func Draw(n int) (*image.NRGBA, string) {
	rng := rand.New(rand.NewPCG(uint64(n), 0))
	fore, shape, back := colours[n%len(colours)], shapes[n/len(colours)%len(shapes)], grounds[n/len(colours)/len(shapes)]
	radius := side * (0.24 + 0.08*rng.Float64())
	centreX, centreY := side*(0.42+0.16*rng.Float64()), side*(0.42+0.12*rng.Float64())

	img := image.NewNRGBA(image.Rect(0, 0, side, side))
	for at := 0; at < len(img.Pix); at += 4 {
		copy(img.Pix[at:], []uint8{back.colour.R, back.colour.G, back.colour.B, 255})
	}
	outline := vector.NewRasterizer(side, side)
	for k := range shape.corners {
		x, y := shape.corner(k)
		to := outline.LineTo
		if k == 0 {
			to = outline.MoveTo
		}
		to(float32(centreX+radius*x), float32(centreY+radius*y))
	}
	outline.ClosePath()
	outline.Draw(img, img.Rect, image.NewUniform(fore.colour), image.Point{})
	return img, fmt.Sprintf("one %s %s on a %s background", fore.name, shape.name, back.name)
}

// Files draws the first n scenes. It returns their files by path, and which is their manifest. That has no classes.
func Files(dir string, n int) (manifest string, contents map[string][]byte) {
	contents = map[string][]byte{}
	rows := make([][]string, n)
	for i := range rows {
		img, caption := Draw(i)
		name := fmt.Sprintf("scenes/%03d.png", i)
		rows[i] = []string{fmt.Sprintf("scene-%03d", i), name, caption}
		var encoded bytes.Buffer
		_ = png.Encode(&encoded, img) // a buffer takes everything
		contents[filepath.Join(dir, name)] = encoded.Bytes()
	}
	var listed bytes.Buffer
	_ = table.WriteCSV(&listed, []string{"id", "image", "text"}, n, func(i int) []string { return rows[i] })
	manifest = filepath.Join(dir, "scenes.csv")
	contents[manifest] = listed.Bytes()
	return manifest, contents
}

// Save writes what Files has drawn.
func Save(contents map[string][]byte) error {
	for path, content := range contents {
		if err := atomicfile.WriteBytes(path, content); err != nil {
			return err
		}
	}
	return nil
}

// Write draws and saves the first n scenes, and returns their manifest.
func Write(dir string, n int) (manifest string, err error) {
	manifest, contents := Files(dir, n)
	return manifest, Save(contents)
}
