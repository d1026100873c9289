package pixels

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"slices"

	"github.com/gen2brain/avif"
)

// AVIF and HEIC files are made of boxes, each with its length and name. The first lists the brands that the file is of.

// box returns the content of the first of a run of boxes that has the name, or nil.
func box(boxes []byte, name string) []byte {
	const header = 8
	for len(boxes) >= header {
		end := min(len(boxes), max(header, int(binary.BigEndian.Uint32(boxes))))
		if string(boxes[4:header]) == name {
			return boxes[header:end]
		}
		boxes = boxes[end:]
	}
	return nil
}

func hasBrand(content []byte, brands ...string) bool {
	if !bytes.HasPrefix(skip(content, 4), []byte("ftyp")) {
		return false
	}
	for brand := range slices.Chunk(box(content, "ftyp"), 4) {
		if slices.Contains(brands, string(brand)) {
			return true
		}
	}
	return false
}

func isAVIF(content []byte) bool { return hasBrand(content, "avif", "avis") }

// decodeAVIF uses libavif, which the library carries as WebAssembly.
func decodeAVIF(content []byte, info Info) (*image.NRGBA, error) {
	decoded, err := avif.Decode(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if !isPicture(decoded) {
		return nil, errors.New("its pixels cannot be decoded")
	}
	img := toRGBA(decoded, info)
	for _, orientation := range turnsOfAVIF(content) {
		img = upright(img, orientation)
	}
	return img, nil
}

// turnsOfAVIF gives, as EXIF orientations, the turn and the mirroring that AVIF keeps in boxes. The library applies neither.
func turnsOfAVIF(content []byte) (orientations []int) {
	const version = 4 // bytes before the boxes in "meta"
	properties := box(box(skip(box(content, "meta"), version), "iprp"), "ipco")
	if quarters := box(properties, "irot"); len(quarters) > 0 {
		orientations = append(orientations, [4]int{1, 8, 3, 6}[quarters[0]&3])
	}
	if axis := box(properties, "imir"); len(axis) > 0 {
		orientations = append(orientations, [2]int{4, 2}[axis[0]&1])
	}
	return orientations
}

// isPicture is needed because the library reports no error for damaged pixels, and returns memory that it has not
// written. A picture shows something, and has no colour brighter than its alpha, by which it has been multiplied.
func isPicture(img image.Image) bool {
	pixels, ok := img.(image.RGBA64Image)
	if !ok {
		return false
	}
	visible := false
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			c := pixels.RGBA64At(x, y)
			if max(c.R, c.G, c.B) > c.A {
				return false
			}
			visible = visible || c.A > 0
		}
	}
	return visible
}
