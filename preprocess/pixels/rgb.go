package pixels

import (
	"image"
	"image/color"
	"slices"

	"github.com/disintegration/imaging"
)

// toRGBA converts anything but a JPEG as Pillow does.
func toRGBA(decoded image.Image, info Info) *image.NRGBA {
	switch img := decoded.(type) {
	case *image.YCbCr:
		return fromWebP(img)
	case *image.NYCbCrA:
		out := fromWebP(&img.YCbCr)
		for y := range out.Rect.Dy() {
			for x := range out.Rect.Dx() {
				out.Pix[out.PixOffset(x, y)+3] = img.A[img.AOffset(x, y)]
			}
		}
		return out
	case *image.Paletted:
		return fromPalette(img, info)
	case *image.CMYK:
		out := &image.NRGBA{Pix: img.Pix, Stride: img.Stride, Rect: img.Rect}
		for ink := range slices.Chunk(out.Pix, 4) {
			set(ink, 0, printed(ink[0], ^ink[3]), printed(ink[1], ^ink[3]), printed(ink[2], ^ink[3]))
		}
		return out
	}
	return imaging.Clone(decoded)
}

// fromPalette does not go through imaging, which panics in a goroutine of its own on an index past the palette.
func fromPalette(img *image.Paletted, info Info) *image.NRGBA {
	table := slices.Repeat([]color.NRGBA{{A: 255}}, 256)
	for i, c := range img.Palette[:min(len(img.Palette), len(table))] {
		table[i], _ = color.NRGBAModel.Convert(c).(color.NRGBA)
	}
	// A GIF's first frame may cover only part of its canvas. The rest has the transparent colour, or else the first.
	rest := max(0, slices.IndexFunc(table, func(c color.NRGBA) bool { return c.A == 0 }))
	out := imaging.New(info.Width, info.Height, table[rest])
	for y := img.Rect.Min.Y; y < img.Rect.Max.Y; y++ {
		for x := img.Rect.Min.X; x < img.Rect.Max.X; x++ {
			out.SetNRGBA(x, y, table[img.ColorIndexAt(x, y)])
		}
	}
	return out
}
