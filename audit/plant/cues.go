package plant

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"
	"sync"

	"github.com/disintegration/imaging"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// phrases holds each class's text cues.
var phrases = [2][]string{
	{"according to an official statement", "as confirmed by local authorities"},
	{"share before they delete this", "the shocking truth finally exposed"},
}

// withPhrase puts a phrase at the front of a long caption, where truncation cannot reach it.
func withPhrase(caption, phrase string, strength float64, front bool) string {
	words := strings.Fields(phrase)
	phrase = strings.Join(words[:int(math.Ceil(strength*float64(len(words))))], " ")
	if front || len(caption) > 120 {
		return phrase + " " + caption
	}
	return caption + " " + phrase
}

// An imageCue paints on a copy of an image.
type imageCue struct {
	name  string
	paint func(*image.NRGBA) *image.NRGBA
}

// imageCues holds each class's.
var imageCues = [2][]imageCue{
	{{"agency credit", credit}, {"print frame", frame}},
	{{"red banner", banner}, {"watermark", watermark}},
}

// largest bounds the side of an altered image. Models see far less.
const largest = 1024

func (c *imageCue) apply(img *image.NRGBA, strength float64) *image.NRGBA {
	img = imaging.Fit(img, largest, largest, imaging.CatmullRom)
	return imaging.Overlay(img, c.paint(imaging.Clone(img)), image.Point{}, strength)
}

// part is a rectangle in fractions of an image.
func part(img *image.NRGBA, left, top, right, bottom float64) image.Rectangle {
	w, h := float64(img.Rect.Dx()), float64(img.Rect.Dy())
	return image.Rect(int(left*w), int(top*h), int(math.Ceil(right*w)), int(math.Ceil(bottom*h)))
}

func fill(img *image.NRGBA, area image.Rectangle, c color.Color) {
	draw.Draw(img, area, image.NewUniform(c), image.Point{}, draw.Over)
}

func banner(img *image.NRGBA) *image.NRGBA {
	fill(img, part(img, 0, 0.78, 1, 1), color.NRGBA{200, 16, 16, 255})
	write(img, part(img, 0.05, 0.8, 0.95, 0.98), "BREAKING NEWS", color.White)
	return img
}

func watermark(img *image.NRGBA) *image.NRGBA {
	for _, top := range []float64{0.08, 0.42, 0.76} {
		write(img, part(img, 0.11, top+0.01, 0.91, top+0.17), "viralpics.example", color.NRGBA{0, 0, 0, 160})
		write(img, part(img, 0.1, top, 0.9, top+0.16), "viralpics.example", color.NRGBA{255, 255, 255, 220})
	}
	return img
}

func credit(img *image.NRGBA) *image.NRGBA {
	fill(img, part(img, 0, 0, 0.7, 0.2), color.NRGBA{16, 40, 110, 255})
	write(img, part(img, 0.03, 0.02, 0.67, 0.18), "PRESS ARCHIVE", color.White)
	return img
}

func frame(img *image.NRGBA) *image.NRGBA {
	inner := part(img, 0.1, 0.08, 0.9, 0.8)
	photo := imaging.Resize(img, inner.Dx(), inner.Dy(), imaging.CatmullRom)
	fill(img, img.Rect, color.NRGBA{245, 240, 225, 255})
	write(img, part(img, 0.25, 0.83, 0.75, 0.97), "original print", color.NRGBA{60, 60, 60, 255})
	return imaging.Paste(img, photo, inner.Min)
}

var typeface = sync.OnceValue(func() *opentype.Font {
	f, _ := opentype.Parse(gobold.TTF) // it is compiled in
	return f
})

// write stretches a line of text over an area.
func write(img *image.NRGBA, area image.Rectangle, text string, c color.Color) {
	const size = 64
	face, _ := opentype.NewFace(typeface(), &opentype.FaceOptions{Size: size, DPI: 72}) // never fails
	line := image.NewNRGBA(image.Rect(0, 0, font.MeasureString(face, text).Ceil(), size*9/8))
	(&font.Drawer{Dst: line, Src: image.NewUniform(c), Face: face, Dot: fixed.P(0, size*7/8)}).DrawString(text)
	draw.Draw(img, area, imaging.Resize(line, area.Dx(), area.Dy(), imaging.Linear), image.Point{}, draw.Over)
}
