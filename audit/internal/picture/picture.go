// Package picture makes small copies of samples' images for pages.
package picture

import (
	"bytes"
	"image"
	"slices"
	"strings"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

func read(s *run.Sample) ([]byte, error) {
	if s.ImageHash == "" { // a run from predictions never opened it
		return pixels.ReadFile(s.Image)
	}
	return s.Picture().Content()
}

// Open decodes a sample's image, and says how large its file is.
func Open(s *run.Sample) (img *image.NRGBA, size int, err error) {
	content, err := read(s)
	if err != nil {
		return nil, 0, err
	}
	img, err = pixels.Decode(content)
	return img, len(content), err
}

// Thumbnail returns a sample's image as a JPEG whose longer side is at most side, and that JPEG's size.
// Every browser shows it, whatever the file was, and shows it as the model saw it.
func Thumbnail(s *run.Sample, side int) (jpeg []byte, width, height int, err error) {
	img, _, err := Open(s)
	if err != nil {
		return nil, 0, 0, err
	}
	img = imaging.Fit(img, side, side, imaging.Linear)
	var out bytes.Buffer
	err = imaging.Encode(&out, img, imaging.JPEG, imaging.JPEGQuality(80))
	return out.Bytes(), img.Rect.Dx(), img.Rect.Dy(), err
}

// Draw takes up to n samples at random, from different groups. Being random, they show a shortcut as it is and not at
// its best. The draw goes by content, so it does not depend on the order of the rows.
func Draw(samples []*run.Sample, n int) (drawn []*run.Sample) {
	taken := map[int]bool{}
	for _, i := range seeded.Order(0, "examples", len(samples), func(i int) string { return samples[i].ImageHash + samples[i].Text }) {
		if len(drawn) == n {
			break
		}
		if s := samples[i]; !taken[s.Group] {
			taken[s.Group] = true
			drawn = append(drawn, s)
		}
	}
	return drawn
}

// Ordinary draws up to n samples that carry no look.
func Ordinary(r *run.Run, n int) []*run.Sample {
	var plain []*run.Sample
	for i := range r.Samples {
		s := &r.Samples[i]
		if !slices.ContainsFunc(s.Shortcuts, func(id string) bool { return strings.HasPrefix(id, "look-") }) {
			plain = append(plain, s)
		}
	}
	return Draw(plain, n)
}
