// Package picture makes small copies of samples' images for pages.
package picture

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// Thumbnail returns a sample's image as a JPEG whose longer side is at most side, and that JPEG's size.
// Every browser shows it, whatever the file was, and shows it as the model saw it.
func Thumbnail(s *run.Sample, side int) (jpeg []byte, width, height int, err error) {
	content, err := pixels.ReadFile(s.Image)
	if err != nil {
		return nil, 0, 0, err
	}
	if s.ImageHash != "" && fmt.Sprintf("%x", sha256.Sum256(content)) != s.ImageHash {
		return nil, 0, 0, &pixels.Fault{Reason: pixels.Unreadable, Detail: "the file has changed since the run"}
	}
	img, err := pixels.Decode(content)
	if err != nil {
		return nil, 0, 0, err
	}
	img = imaging.Fit(img, side, side, imaging.Linear)
	var out bytes.Buffer
	err = imaging.Encode(&out, img, imaging.JPEG, imaging.JPEGQuality(80))
	return out.Bytes(), img.Rect.Dx(), img.Rect.Dy(), err
}
