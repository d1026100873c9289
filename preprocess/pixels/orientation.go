package pixels

import (
	"bytes"
	"encoding/binary"
	"image"

	"github.com/disintegration/imaging"
)

// imaging reads the orientation only of JPEGs that it decodes itself, so it is read here and imaging does the turning.

var turns = map[int]func(image.Image) *image.NRGBA{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV, 5: imaging.Transpose,
	6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

func upright(img *image.NRGBA, orientation int) *image.NRGBA {
	if turn, ok := turns[orientation]; ok {
		return turn(img)
	}
	return img
}

// orientation returns an image's EXIF orientation, or 0 if it has none that can be read.
func orientation(content []byte, format string) int {
	const tag, entrySize = 0x0112, 12
	exif := bytes.TrimPrefix(findEXIF(content, format), []byte(exifMark))
	if len(exif) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.LittleEndian
	if exif[0] == 'M' {
		order = binary.BigEndian
	}
	directory := skip(exif, int(order.Uint32(exif[4:])))
	if len(directory) < 2 {
		return 0
	}
	entries := directory[2:]
	for n := order.Uint16(directory); n > 0 && len(entries) >= entrySize; n-- {
		if order.Uint16(entries) == tag {
			return int(order.Uint16(entries[8:]))
		}
		entries = entries[entrySize:]
	}
	return 0
}

const exifMark = "Exif\x00\x00"

// findEXIF returns the content from the start of its EXIF block on.
func findEXIF(content []byte, format string) []byte {
	switch format {
	case "tiff":
		return content
	case "jpeg":
		const app1, scan = 0xE1, 0xDA
		segment := skip(content, 2)
		for len(segment) >= 4 && segment[0] == 0xFF && segment[1] != scan {
			if segment[1] == app1 && bytes.HasPrefix(segment[4:], []byte(exifMark)) {
				return segment[4:]
			}
			length := int(binary.BigEndian.Uint16(segment[2:]))
			segment = skip(segment, 2+length)
		}
	case "png":
		chunk := skip(content, 8)
		for len(chunk) >= 8 {
			if string(chunk[4:8]) == "eXIf" {
				return chunk[8:]
			}
			length := int(binary.BigEndian.Uint32(chunk))
			chunk = skip(chunk, 12+length)
		}
	case "webp":
		return skip(webpChunk(skip(content, webpHeader), "EXIF"), chunkHeader)
	}
	return nil
}

func skip(data []byte, n int) []byte { return data[min(n, len(data)):] }
