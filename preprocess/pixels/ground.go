package pixels

import (
	"bytes"
	"image"
	"image/color"
	"slices"
)

// Transparent reports whether Decode has to lay a picture on a ground. It decodes only a file that has room for
// transparency, and reports false for one that is damaged.
func Transparent(content []byte, info Info) bool {
	if !mayBeTransparent(content, info) {
		return false
	}
	img, err := decode(content, 0)
	return err == nil && !img.Opaque()
}

func mayBeTransparent(content []byte, info Info) bool {
	switch info.Format {
	case "jpeg":
		return false
	case "png":
		header, _, _ := bytes.Cut(content, []byte("IDAT"))
		return info.model == color.NRGBAModel || info.model == color.NRGBA64Model || bytes.Contains(header, []byte("tRNS"))
	case "webp":
		return webpChunk(skip(content, webpHeader), "VP8X", "VP8L") != nil
	case "avif":
		return bytes.Contains(content, []byte("auxC")) // the box that marks a plane as alpha
	}
	return true
}

// layOnGround makes a picture opaque, as a viewer shows it. The ground is white, unless all that is drawn would
// vanish on that, as a white logo does. It is then black.
func layOnGround(img *image.NRGBA) {
	if img.Opaque() {
		return
	}
	ground := 255
	if isAllLight(img) {
		ground = 0
	}
	for pixel := range slices.Chunk(img.Pix, 4) {
		alpha := int(pixel[3])
		for c, value := range pixel[:3] {
			pixel[c] = uint8((int(value)*alpha + ground*(255-alpha) + 127) / 255)
		}
		pixel[3] = 255
	}
}

func isAllLight(img *image.NRGBA) (drawn bool) {
	const light, faint = 240, 16
	for pixel := range slices.Chunk(img.Pix, 4) {
		if pixel[3] < faint { // the edges of shapes, whose colour is often arbitrary
			continue
		}
		if min(pixel[0], pixel[1], pixel[2]) < light {
			return false
		}
		drawn = true
	}
	return drawn
}
