package pixels

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/hhrutter/tiff"

	"github.com/gen2brain/avif"
	_ "golang.org/x/image/webp" // imaging registers the other formats

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/preprocess/pixels/internal/jpeg"
)

// Limits on one image. Past them it is refused before its pixels are allocated.
const (
	MaxBytes  = 128 << 20
	maxPixels = 100_000_000
	maxAspect = 200
)

// The reasons for which an image cannot be used.
const (
	Missing    = "image missing"
	Unreadable = "image unreadable"
	Empty      = "image empty"
	Damaged    = "image damaged"
	NotImage   = "not an image"
	WebPage    = "image is a web page"
	LFSPointer = "image is a git-lfs pointer"
	TooLarge   = "image too large"
	HEIC       = "image is HEIC"
)

// Fault says why an image cannot be used.
type Fault struct {
	Reason string // one of the constants above
	Detail string
	cause  error
}

func refusal(reason, detail string) *Fault { return &Fault{Reason: reason, Detail: detail} }

// unreadable words an error of the file system without its path, which the caller knows.
func unreadable(err error) *Fault {
	return &Fault{Reason: Unreadable, Detail: errors.Unwrap(err).Error(), cause: err}
}

// Unwrap gives the error of the file system or of the decoder, if there was one.
func (f *Fault) Unwrap() error { return f.cause }

func (f *Fault) Error() string { return f.Reason + ": " + f.Detail }

// Info is what an image's header says.
type Info struct {
	Format        string
	Width, Height int
	model         color.Model
}

// ReadFile reads an image file, or an image inside another file by a path such as shard.tar#OFFSET+SIZE.
// Its errors are of type *Fault.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	part, inside := disk.ParseSpan(path)
	inside = inside && err != nil
	if inside {
		info, err = os.Stat(part.File)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &Fault{Reason: Missing, Detail: "there is no such file", cause: err}
	case err != nil:
		return nil, unreadable(err)
	case !info.Mode().IsRegular():
		return nil, refusal(NotImage, "it is not a file")
	case !inside:
		part = disk.Span{File: path, Size: info.Size()}
	}
	if part.Size > MaxBytes {
		return nil, refusal(TooLarge, fmt.Sprintf("%d MiB, and the limit is %d", part.Size>>20, MaxBytes>>20))
	}
	content, err := part.Read()
	if errors.Is(err, io.EOF) {
		return nil, undecodable(err)
	}
	if err != nil {
		return nil, unreadable(err)
	}
	return content, nil
}

// Check reads an image's header and applies the limits. Its errors are of type *Fault.
func Check(content []byte) (Info, error) {
	config, format, err := header(content)
	w, h := config.Width, config.Height
	switch {
	case errors.Is(err, image.ErrFormat):
		return Info{}, identify(content)
	case err != nil:
		return Info{}, undecodable(err)
	case min(w, h) < 1:
		return Info{}, refusal(Empty, "it has no pixels")
	case w > maxPixels/h:
		return Info{}, refusal(TooLarge, fmt.Sprintf("%d × %d pixels, and the limit is %d million", w, h, maxPixels/1_000_000))
	case max(w, h) > maxAspect*min(w, h):
		return Info{}, refusal(TooLarge, fmt.Sprintf("%d × %d pixels, and one side may be at most %d times the other", w, h, maxAspect))
	}
	return Info{format, w, h, config.ColorModel}, nil
}

func header(content []byte) (config image.Config, format string, err error) {
	if isAVIF(content) {
		config, err = avif.DecodeConfig(bytes.NewReader(content))
		return config, "avif", err
	}
	if bytes.HasPrefix(content, []byte("II*\x00")) || bytes.HasPrefix(content, []byte("MM\x00*")) {
		config, err = tiff.DecodeConfig(bytes.NewReader(content))
		return config, "tiff", err
	}
	if !jpeg.Is(content) {
		return image.DecodeConfig(bytes.NewReader(content))
	}
	config.Width, config.Height, err = jpeg.Size(content)
	return config, "jpeg", err
}

// identify says what a file is, given that it is no image that we read.
func identify(content []byte) *Fault {
	kind, _, _ := strings.Cut(http.DetectContentType(bytes.TrimPrefix(content, []byte("\uFEFF"))), ";")
	switch {
	case len(content) == 0:
		return refusal(Empty, "the file has 0 bytes; download it again")
	case bytes.HasPrefix(content, []byte("version https://git-lfs")):
		return refusal(LFSPointer, "run git lfs pull")
	case hasBrand(content, "heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1"):
		return refusal(HEIC, "HEIC images are not read; convert it to JPEG or PNG")
	case kind == "text/html" || kind == "text/xml":
		return refusal(WebPage, "the download probably failed; fetch it again")
	}
	return refusal(NotImage, "its content is "+kind+"; convert it to JPEG, PNG, GIF, WebP, AVIF, BMP or TIFF")
}

func undecodable(err error) *Fault {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return &Fault{Reason: Damaged, Detail: "the file is cut short; download it again", cause: io.ErrUnexpectedEOF}
	}
	return &Fault{Reason: Damaged, Detail: err.Error(), cause: err}
}
