package pixels

import (
	"image"

	"github.com/modality-bias-eval/modbias/preprocess/pixels/internal/jpeg"
)

// Go repeats each chroma sample over the pixels that share it, where libjpeg and libwebp interpolate between
// samples. The pictures look alike but their embeddings do not, so planes are upsampled and converted here as
// those libraries do it, with their rounding.

// A converter writes a row of opaque RGBA from one row of each plane.
type converter func(dst []uint8, planes [][]uint8)

func fromJPEG(img *jpeg.Image) *image.NRGBA {
	convert := map[jpeg.Space]converter{
		jpeg.Grey: fromGrey, jpeg.YCbCr: fromYCbCr, jpeg.RGB: fromRGB, jpeg.CMYK: fromCMYK, jpeg.YCCK: fromYCCK,
	}[img.Space]
	return merge(img.Width, img.Height, img.Planes, libjpegRow, convert)
}

// fromWebP converts a lossy WebP, whose chroma is always halved in both directions.
func fromWebP(img *image.YCbCr) *image.NRGBA {
	w, h := img.Rect.Dx(), img.Rect.Dy()
	plane := func(samples []uint8, stride, n int) jpeg.Plane {
		return jpeg.Plane{Samples: samples, Width: (w + n - 1) / n, Height: (h + n - 1) / n, Stride: stride, Across: n, Down: n}
	}
	planes := []jpeg.Plane{plane(img.Y, img.YStride, 1), plane(img.Cb, img.CStride, 2), plane(img.Cr, img.CStride, 2)}
	return merge(w, h, planes, func(dst []uint8, p jpeg.Plane, y int) { interpolate(dst, p, y, [2]int{8, 8}) }, fromVideoRange)
}

func merge(width, height int, planes []jpeg.Plane, upsample func([]uint8, jpeg.Plane, int), convert converter) *image.NRGBA {
	out := image.NewNRGBA(image.Rect(0, 0, width, height))
	rows := make([][]uint8, len(planes))
	spare := make([]uint8, len(planes)*width)
	for y := range height {
		for i, p := range planes {
			if p.Across*p.Down == 1 {
				rows[i] = p.Samples[y*p.Stride:][:width]
			} else {
				rows[i] = spare[i*width:][:width]
				upsample(rows[i], p, y)
			}
		}
		convert(out.Pix[y*out.Stride:][:4*width], rows)
	}
	return out
}

// libjpegRow rounds even and odd pixels in opposite directions, so that no bias builds up.
func libjpegRow(dst []uint8, p jpeg.Plane, y int) {
	switch {
	case p.Across == 2 && p.Down == 2 && p.Width > 2:
		interpolate(dst, p, y, [2]int{8, 7})
	case p.Across == 2 && p.Down == 1 && p.Width > 2:
		interpolate(dst, p, y, [2]int{4, 8})
	case p.Across == 1 && p.Down == 2:
		interpolate(dst, p, y, [2]int{4 << (y & 1), 4 << (y & 1)})
	default:
		for x := range dst {
			dst[x] = p.Samples[y/p.Down*p.Stride+x/p.Across]
		}
	}
}

// interpolate fills dst with pixel row y of a plane. In each direction that is halved, a pixel takes 3/4 from the
// nearest sample and 1/4 from the next. rounding is in sixteenths, for even and odd pixels.
func interpolate(dst []uint8, p jpeg.Plane, y int, rounding [2]int) {
	near := p.Samples[y/p.Down*p.Stride:][:p.Width]
	far := near
	if p.Down == 2 {
		next := y/2 + 2*(y&1) - 1 // above for an even row, and below for an odd one
		next = min(max(next, 0), p.Height-1)
		far = p.Samples[next*p.Stride:][:p.Width]
	}
	column := func(i int) int { return 3*int(near[i]) + int(far[i]) }
	if p.Across == 1 {
		for x := range dst {
			dst[x] = uint8((4*column(x) + rounding[0]) >> 4)
		}
		return
	}
	done := interpolateAVX2(dst, near, far, rounding)
	for i := 0; i < len(near); i++ {
		if i == 1 {
			i += done
		}
		left, here, right := column(max(i-1, 0)), column(i), column(min(i+1, len(near)-1))
		dst[2*i] = uint8((3*here + left + rounding[0]) >> 4)
		if 2*i+1 < len(dst) {
			dst[2*i+1] = uint8((3*here + right + rounding[1]) >> 4)
		}
	}
}
