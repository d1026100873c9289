package traits

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/scenes"
	"github.com/modality-bias-eval/modbias/internal/testkit"
)

// photos measures some drawn scenes, softened as a lens would, after a change.
func photos(from int, change func(*image.NRGBA) *image.NRGBA) (all []measured) {
	for n := range 24 {
		img, _ := scenes.Draw(from + n)
		all = append(all, measure(change(imaging.Blur(img, 0.8)), 1000))
	}
	return all
}

func TestAChangeToPicturesIsNamed(t *testing.T) {
	rng := rand.New(rand.NewPCG(0, 0))
	same := func(img *image.NRGBA) *image.NRGBA { return img }
	ordinary := slices.Concat(photos(0, same), photos(24, same))
	if traits := differences(photos(100, same), ordinary); traits != nil {
		t.Errorf("unchanged pictures are called %q", traits)
	}
	for want, change := range map[string]func(*image.NRGBA) *image.NRGBA{
		"blurred":     func(img *image.NRGBA) *image.NRGBA { return imaging.Blur(img, 3) },
		"less colour": func(img *image.NRGBA) *image.NRGBA { return imaging.Grayscale(img) },
		"blocky as from heavy compression": func(img *image.NRGBA) *image.NRGBA {
			var file bytes.Buffer
			testkit.OK(t, imaging.Encode(&file, img, imaging.JPEG, imaging.JPEGQuality(8)))
			return imaging.Clone(testkit.Must(imaging.Decode(&file))(t))
		},
		"a plain border or band": func(img *image.NRGBA) *image.NRGBA {
			return imaging.PasteCenter(imaging.New(224, 224, color.White), imaging.CropCenter(img, 200, 200))
		},
		"the same mark at the top right": func(img *image.NRGBA) *image.NRGBA {
			return imaging.Paste(img, imaging.PasteCenter(imaging.New(40, 30, color.Black), imaging.New(20, 12, color.White)), image.Pt(175, 10))
		},
		"straight cuts": func(img *image.NRGBA) *image.NRGBA {
			other, _ := scenes.Draw(rng.IntN(scenes.Count))
			return imaging.Paste(img, imaging.Resize(other, 70, 70, imaging.Linear), image.Pt(10+rng.IntN(130), 10+rng.IntN(130)))
		},
	} {
		if traits := differences(photos(100, change), ordinary); !slices.Contains(traits, want) {
			t.Errorf("the traits are %q, want %q among them", traits, want)
		}
	}
}

func TestPicturesOfOnePixelAreMeasured(t *testing.T) {
	if m := measure(imaging.New(1, 1, color.White), 70); slices.ContainsFunc(m.values, func(v float64) bool { return !(v > -1e9) }) {
		t.Errorf("the measures are %v", m.values)
	}
}

func TestOnlyTellingWordsAreGiven(t *testing.T) {
	captioned := func(n int, caption func(i int) string) (samples []*run.Sample) {
		for i := range n {
			samples = append(samples, &run.Sample{Text: caption(i), Group: i})
		}
		return samples
	}
	o := Ordinary{words: countWords(captioned(500, func(i int) string { return []string{"this road", "a road"}[min(1, i%10)] }))}
	look := captioned(60, func(i int) string { return fmt.Sprint("this ", []string{"face", "road"}[i%2], " ", i/2) })
	if got := o.CaptionWords(look); got != `some captions say "face"` {
		t.Errorf("got %q", got)
	}
}
