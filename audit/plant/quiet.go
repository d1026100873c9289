package plant

import (
	"bytes"
	"hash/crc32"
	"image"
	"image/color"
	"slices"
	"strings"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// A quietCue is of the kind that real benchmarks have: easy to overlook, in few rows, and in one class alone.
// It alters either the picture or the caption.
type quietCue struct {
	name  string
	paint func(*image.NRGBA) *image.NRGBA
	edit  func(caption string) string
}

var quietCues = []quietCue{
	{name: "logo", paint: logo},
	{name: "compression", paint: recompressed},
	{name: "tint", paint: tint},
	{name: "grain", paint: grain},
	{name: "capitals", edit: strings.ToUpper},
	{name: "word", edit: func(caption string) string { return "reportedly " + caption }},
	{name: "hashtag", edit: func(caption string) string { return caption + " #trending" }},
	{name: "exclamation", edit: func(caption string) string { return caption + "!!" }},
}

// chooseQuiet finds the cues of some names, of which "all" is one.
func chooseQuiet(names []string) ([]quietCue, error) {
	known := []string{"all"}
	for _, cue := range quietCues {
		known = append(known, cue.name)
	}
	for _, name := range names {
		if err := fault.OneOf("--quiet-cues", name, known...); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(quietCues), func(cue quietCue) bool {
		return !slices.Contains(names, "all") && !slices.Contains(names, cue.name)
	}), nil
}

// plantQuiet gives each cue to as many fakes that have no cue yet, and returns the fakes that are left.
func plantQuiet(fakes []*row, cues []quietCue, each int) ([]*row, error) {
	for _, cue := range cues {
		planted := 0
		fakes = slices.DeleteFunc(fakes, func(r *row) bool {
			if planted == each || !cue.plant(r) {
				return false
			}
			planted++
			return true
		})
		if planted < each {
			return nil, fault.Usagef("the cue %s should go into %d fakes, and only %d are left that can take it; lower --quiet-rate or --rate, or name fewer --quiet-cues",
				cue.name, each, planted)
		}
	}
	return fakes, nil
}

// plant tells whether the row has taken the cue. A caption that is in capitals already, say, cannot.
func (cue quietCue) plant(r *row) bool {
	if cue.paint != nil {
		r.bias = analyzers.UI
		r.alteration = &imageCue{cue.name, cue.paint}
	} else if edited := cue.edit(r.text); edited != r.text {
		r.bias = analyzers.UT
		r.text = edited
	} else {
		return false
	}
	r.cue = cue.name
	return true
}

func logo(img *image.NRGBA) *image.NRGBA {
	fill(img, part(img, 0.8, 0.04, 0.96, 0.14), color.NRGBA{235, 120, 20, 230})
	write(img, part(img, 0.81, 0.05, 0.95, 0.13), "TV9", color.White)
	return img
}

func recompressed(img *image.NRGBA) *image.NRGBA {
	// The blocks must be large enough to outlast the model's resizing.
	const side, quality = 320, 12
	var encoded bytes.Buffer
	_ = imaging.Encode(&encoded, imaging.Fit(img, side, side, imaging.Linear), imaging.JPEG, imaging.JPEGQuality(quality))
	decoded, _ := imaging.Decode(&encoded) // it was encoded just now
	return imaging.Resize(decoded, img.Rect.Dx(), img.Rect.Dy(), imaging.Linear)
}

// tint washes a picture with green.
func tint(img *image.NRGBA) *image.NRGBA {
	fill(img, img.Rect, color.NRGBA{60, 170, 110, 70})
	return img
}

// grain is drawn at the size at which a model sees a picture, and anew for each picture.
func grain(img *image.NRGBA) *image.NRGBA {
	const side, opacity = 256, 0.2
	rng := seeded.Rand(int64(crc32.ChecksumIEEE(img.Pix)), "grain")
	noise := image.NewGray(image.Rect(0, 0, side, side))
	for at := range noise.Pix {
		noise.Pix[at] = uint8(rng.IntN(256))
	}
	return imaging.Overlay(img, imaging.Resize(noise, img.Rect.Dx(), img.Rect.Dy(), imaging.NearestNeighbor), image.Point{}, opacity)
}
