package pixels

import (
	"image"
	"image/color"

	"github.com/disintegration/imaging"
)

// toRGB converts anything but a JPEG as Pillow does. Alpha is dropped, not blended.
func toRGB(decoded image.Image, info Info) *image.NRGBA {
	switch img := decoded.(type) {
	case *image.YCbCr:
		return fromWebP(img)
	case *image.NYCbCrA:
		return fromWebP(&img.YCbCr)
	case *image.Paletted:
		return fromPalette(img, info)
	}
	out := imaging.Clone(decoded)
	for i := 3; i < len(out.Pix); i += 4 {
		out.Pix[i] = 255
	}
	return out
}

// fromPalette does not go through imaging, which panics in a goroutine of its own on an index past the palette.
func fromPalette(img *image.Paletted, info Info) *image.NRGBA {
	var table [256][4]uint8
	// Go blanks a GIF's transparent colour in the frame's palette; the header's still has it.
	header, _ := info.model.(color.Palette)
	for i := range table {
		var c color.NRGBA
		if i < len(img.Palette) {
			c, _ = color.NRGBAModel.Convert(img.Palette[i]).(color.NRGBA)
		}
		if c.A == 0 && info.Format == "gif" && i < len(header) {
			c, _ = color.NRGBAModel.Convert(header[i]).(color.NRGBA)
		}
		table[i] = [4]uint8{c.R, c.G, c.B, 255}
	}
	// A GIF's first frame may cover only part of its canvas.
	out := image.NewNRGBA(image.Rect(0, 0, info.Width, info.Height))
	for y := range info.Height {
		for x := range info.Width {
			copy(out.Pix[y*out.Stride+4*x:], table[img.ColorIndexAt(x, y)][:])
		}
	}
	return out
}
