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

// inlineText gives the base64 in a cell that holds its image, or the first of them if it is a list.
func inlineText(cell string) (encoded string, several, ok bool) {
	cell, rest, _ := strings.Cut(cell, "|")
	if quoted, ok := strings.CutPrefix(cell, "b'"); ok { // Python's bytes, as pandas writes them
		cell = strings.TrimSuffix(quoted, "'")
	}
	if prefix := dataURI.FindString(cell); prefix != "" {
		return cell[len(prefix):], rest != "", true
	}
	return cell, rest != "", imageInBase64.MatchString(cell) && !table.HasImageEnding(cell)
}

func isInline(cell string) bool {
	_, _, ok := inlineText(cellText(table.Trim(cell)))
	return ok
}

// ownImage returns the image that a row carries with it, in the file's own way or as base64 in the cell.
func ownImage(row table.Row, column int) (*table.Embedded, *pixels.Fault) {
	if column == absent {
		return nil, nil
	}
	if image, ok := row.Embedded[column]; ok {
		return &image, nil
	}
	encoded, several, ok := inlineText(cellText(table.Trim(row.Cells[column])))
	if !ok {
		return nil, nil
	}
	encoded, _, joined := strings.Cut(encoded, ",") // as the items of a list in Parquet and Arrow are
	content, err := base64.RawStdEncoding.DecodeString(fromURLSafe.Replace(encoded))
	if err != nil {
		return nil, &pixels.Fault{Reason: pixels.Damaged, Detail: "the cell's base64 is cut short or corrupt (" + err.Error() + ")"}
	}
	return &table.Embedded{Content: content, Several: several || joined}, nil
}

// pathOf gives an image that lies inside a manifest a path. One that cannot be read where it lies goes to the cache.
func pathOf(image *table.Embedded, manifestHash string) (string, error) {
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
