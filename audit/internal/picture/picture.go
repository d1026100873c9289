// Package picture makes small copies of samples' images for pages.
package picture

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// Open decodes the picture that speaks most for a sample's class, and says how large its file is.
func Open(s *run.Sample) (img *image.NRGBA, size int, err error) { return open(s.StrongestPicture()) }

func open(p run.Picture) (img *image.NRGBA, size int, err error) {
	read := p.Image().Content
	if p.Hash == "" { // a run from predictions never opened it
		read = func() ([]byte, error) { return pixels.ReadFile(p.Path) }
	}
	content, err := read()
	if err != nil {
		return nil, 0, err
	}
	img, err = pixels.Decode(content)
	return img, len(content), err
}

// Thumbnail returns that picture as a JPEG whose longer side is at most side, and that JPEG's size.
// Every browser shows it, whatever the file was, and shows it as the model saw it.
func Thumbnail(s *run.Sample, side int) (jpeg []byte, width, height int, err error) {
	img, _, err := Open(s)
	if err != nil {
		return nil, 0, 0, err
	}
	return encode(imaging.Fit(img, side, side, imaging.Linear))
}

// Sheet is Thumbnail with all of a sample's pictures, in rows.
func Sheet(s *run.Sample, side int) (jpeg []byte, width, height int, err error) {
	pictures := s.Pictures()
	if len(pictures) == 1 {
		return Thumbnail(s, side)
	}
	across := int(math.Ceil(math.Sqrt(float64(len(pictures)))))
	cell := side / across
	sheet := imaging.New(across*cell, (len(pictures)+across-1)/across*cell, color.White)
	for k, p := range pictures {
		img, _, err := open(p)
		if err != nil {
			return nil, 0, 0, err
		}
		const gap = 4
		sheet = imaging.Paste(sheet, imaging.Fit(img, cell-gap, cell-gap, imaging.Linear), image.Pt(k%across*cell, k/across*cell))
	}
	return encode(sheet)
}

// WithDetail is Thumbnail together with the picture's middle, pixel for pixel. That keeps JPEG's grid, and so adds no
// blocks of its own.
func WithDetail(s *run.Sample, side, detailSide int) (whole, detail []byte, err error) {
	const block = 16
	img, _, err := Open(s)
	if err != nil {
		return nil, nil, err
	}
	whole, _, _, err = encode(imaging.Fit(img, side, side, imaging.Linear))
	if err != nil {
		return nil, nil, err
	}
	corner := image.Pt(max(0, img.Rect.Dx()-detailSide), max(0, img.Rect.Dy()-detailSide)).Div(2 * block).Mul(block)
	var out bytes.Buffer
	err = imaging.Encode(&out, imaging.Crop(img, image.Rect(0, 0, detailSide, detailSide).Add(corner)), imaging.JPEG, imaging.JPEGQuality(95))
	return whole, out.Bytes(), err
}

// encode lowers the quality of a picture that is mostly noise, so that no page's size depends on what its pictures show.
func encode(img *image.NRGBA) (jpeg []byte, width, height int, err error) {
	const header, pixelsForEachByte = 2500, 3
	width, height = img.Rect.Dx(), img.Rect.Dy()
	var out bytes.Buffer
	for quality := 80; quality >= 5; quality /= 2 {
		out.Reset()
		err = imaging.Encode(&out, img, imaging.JPEG, imaging.JPEGQuality(quality))
		if out.Len() <= header+width*height/pixelsForEachByte {
			break
		}
	}
	return out.Bytes(), width, height, err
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
