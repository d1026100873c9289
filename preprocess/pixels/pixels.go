// Package pixels turns image files into the pixels that a model's reference processor makes of them:
// those of Pillow's exif_transpose, convert("RGB") and resize, with any centre crop. Only transparency is treated
// otherwise: it is laid on a ground, where that processor drops it.
package pixels

import (
	"bytes"
	"image"

	"github.com/disintegration/imaging"
	"github.com/hhrutter/tiff"

	"github.com/modality-bias-eval/modbias/preprocess/pixels/internal/jpeg"
)

// Recipe is how a model wants its images.
type Recipe struct {
	Size int // the side of the square that each image becomes
	// Shortest, unless 0, is the length to which the shorter side is scaled, and is at least Size. The square is then
	// cut from the centre. Otherwise the whole image is stretched.
	Shortest int
	Filter   Filter // Bicubic unless set
	// Quick decodes a large JPEG at a fraction of its size. Its pixels are then close to Pillow's, and not equal.
	Quick bool
}

// Prepare decodes a file's content and returns Size × Size × 3 bytes of RGB. Its errors are of type *Fault.
func (r Recipe) Prepare(content []byte) ([]uint8, error) {
	least := 0
	if r.Quick {
		least = max(r.Size, r.Shortest) * 3 / 2 // which leaves the last word to the model's own filter
	}
	img, err := decodeOpaque(content, least)
	if err != nil {
		return nil, err
	}
	width, height := r.Size, r.Size
	if r.Shortest > 0 {
		w, h := img.Rect.Dx(), img.Rect.Dy()
		width, height = r.Shortest*w/min(w, h), r.Shortest*h/min(w, h)
	}
	return resize(img, r.Filter, width, height, r.Size), nil
}

// Decode reads a JPEG, PNG, GIF, WebP, AVIF, BMP or TIFF, whatever its name says, and returns it upright and opaque.
// Of an animation it gives the first frame. Its errors are of type *Fault.
func Decode(content []byte) (*image.NRGBA, error) { return decodeOpaque(content, 0) }

// decodeOpaque may shrink a JPEG, as far as a side of least pixels, unless that is 0.
func decodeOpaque(content []byte, least int) (*image.NRGBA, error) {
	img, err := decode(content, least)
	if err == nil && !jpeg.Is(content) {
		layOnGround(img)
	}
	return img, err
}

func decode(content []byte, least int) (img *image.NRGBA, err error) {
	defer func() {
		if recover() != nil { // no scraped file may take a run of hours down
			img, err = nil, refusal(Damaged, "its decoder failed")
		}
	}()
	info, err := Check(content)
	if err != nil {
		return nil, err
	}
	img, err = decodeAs(content, info, least)
	if err != nil {
		return nil, undecodable(err)
	}
	return upright(img, orientation(content, info.Format)), nil
}

func decodeAs(content []byte, info Info, least int) (*image.NRGBA, error) {
	switch {
	case info.Format == "jpeg":
		planes, err := jpeg.Decode(content, least)
		if err != nil {
			return nil, err
		}
		return fromJPEG(planes), nil
	case info.Format == "tiff": // imaging's decoder knows neither CMYK nor JPEG compression
		decoded, err := tiff.Decode(bytes.NewReader(content))
		if err != nil {
			return nil, err
		}
		return toRGBA(decoded, info), nil
	case info.Format == "avif":
		return decodeAVIF(content, info)
	case info.Format == "webp" && webpChunk(skip(content, webpHeader), "ANMF") != nil:
		return firstFrame(content, info)
	}
	decoded, err := imaging.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return toRGBA(decoded, info), nil
}
