package dataset

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

var (
	dataURI = regexp.MustCompile(`(?i)^data:[^,]{0,100};base64,`)
	// imageInBase64 matches how JPEG, PNG, GIF, WebP, BMP, TIFF, AVIF and HEIC files begin, in either alphabet.
	imageInBase64 = regexp.MustCompile(`^([/_]9j[/_]|iVBORw0K|R0lGOD|UklGR|Qk[0-3]...AAAA|SUkqA|TU0AK|AAAA.GZ0eX)[\w+/=\r\n-]{24}`)
	fromURLSafe   = strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "")
)

// inlineText gives the base64 in an item of a cell that holds its images.
func inlineText(item string) (encoded string, ok bool) {
	if quoted, ok := strings.CutPrefix(item, "b'"); ok { // Python's bytes, as pandas writes them
		item = strings.TrimSuffix(quoted, "'")
	}
	if prefix := dataURI.FindString(item); prefix != "" {
		return item[len(prefix):], true
	}
	return item, imageInBase64.MatchString(item) && !table.HasImageEnding(item)
}

func isInline(cell string) bool {
	first, _, _ := strings.Cut(cellText(table.Trim(cell)), "|")
	_, ok := inlineText(first)
	return ok
}

// inlineItem is one image of a list. In Parquet and Arrow, commas are between the items.
var inlineItem = regexp.MustCompile(`(?i)(b')?(data:[^,|]{0,100};base64,)?[^,|]+`)

// ownImages returns the images that a row carries with it, in the file's own way or as base64 in the cell, and what is
// wrong with any that it cannot give.
func ownImages(row table.Row, column int) (images []table.Embedded, problem *pixels.Fault) {
	if column == absent || row.Embedded[column] != nil || !isInline(row.Cells[column]) {
		return row.Embedded[column], nil
	}
	for _, item := range inlineItem.FindAllString(cellText(table.Trim(row.Cells[column])), -1) {
		encoded, _ := inlineText(table.Trim(item))
		content, err := base64.RawStdEncoding.DecodeString(fromURLSafe.Replace(encoded))
		if err != nil {
			problem = &pixels.Fault{Reason: pixels.Damaged, Detail: "the cell's base64 is cut short or corrupt (" + err.Error() + ")"}
			continue
		}
		images = append(images, table.Embedded{Content: content})
	}
	return images, problem
}

// pathOf gives an image that lies inside a manifest a path. One that cannot be read where it lies goes to the cache.
func pathOf(image table.Embedded, manifestHash string) (string, error) {
	if image.Path != "" {
		return image.Path, nil
	}
	file, err := disk.CachePath("images", manifestHash[:16], fmt.Sprintf("%x", sha256.Sum256(image.Content)))
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(file); err == nil && info.Size() == int64(len(image.Content)) {
		return file, nil
	}
	return file, disk.WriteBytes(file, image.Content)
}
