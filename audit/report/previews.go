package report

import (
	"bytes"
	"cmp"
	"context"
	"image"
	"image/color"
	"image/jpeg"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// Every analyze and relabel writes a report, so the work on its small pictures is bounded. The time to decode a file
// goes with its size.
const (
	previewSide  = 112
	mostPreviews = 2000
	mostDecoded  = 64 << 20 // bytes of image files
	usualPreview = 2000     // bytes in the page, at the least, for most photographs
)

// addPreviews gives small pictures to as many entries as room bytes hold, and returns those pictures.
func addPreviews(ctx context.Context, entries []entry, room int) ([]string, error) {
	wanting := wantingPreviews(entries, min(mostPreviews, room/usualPreview))
	made := make([]string, len(wanting))
	err := parallel.For(ctx, len(made), func(i int) error {
		made[i] = preview(wanting[i][0])
		return nil
	})
	previews := []string{}
	for i, url := range made {
		const punctuation = 16 // of JSON, around a picture and around each mention of it
		size := len(url) + punctuation*(1+len(wanting[i]))
		if url == "" || size > room {
			continue
		}
		room -= size
		previews = append(previews, url)
		for _, e := range wanting[i] {
			e.Preview = len(previews)
		}
	}
	return previews, err
}

// wantingPreviews picks some pictures, each as the entries that share it. UI samples come first, since their label is
// about the picture, and then the labels that are likeliest to be questioned.
func wantingPreviews(entries []entry, most int) (wanting [][]*entry) {
	var queue []*entry
	for i := range entries {
		if entries[i].Card == 0 {
			queue = append(queue, &entries[i])
		}
	}
	urgency := func(e *entry) float64 {
		if e.Label == analyzers.UI {
			return -1
		}
		return e.sample.Margin
	}
	slices.SortStableFunc(queue, func(a, b *entry) int { return cmp.Compare(urgency(a), urgency(b)) })

	place := map[string]int{}
	var decoded int64
	for _, e := range queue {
		shown := e.sample.StrongestPicture()
		key := cmp.Or(shown.Hash, shown.Path)
		if at, seen := place[key]; seen {
			wanting[at] = append(wanting[at], e)
			continue
		}
		if len(wanting) >= most {
			continue
		}
		size, err := disk.SpanSize(shown.Path)
		if err != nil || decoded+size > mostDecoded {
			continue
		}
		decoded += size
		place[key] = len(wanting)
		wanting = append(wanting, []*entry{e})
	}
	return wanting
}

// preview is empty for a picture that cannot be read. Its card then says that the page has none.
func preview(e *entry) string {
	img, _, err := picture.Open(e.sample)
	if err != nil {
		return ""
	}
	var out bytes.Buffer
	_ = jpeg.Encode(&out, shrink(img), &jpeg.Options{Quality: 55}) // a buffer takes everything
	return string(picture.DataURL("image/jpeg", out.Bytes()))
}

// shrink makes each pixel of a preview the mean of nine of those that it covers. imaging's filters read them all,
// which takes as long as decoding the file and at this size looks the same.
func shrink(img *image.NRGBA) *image.RGBA {
	const taps = 3
	from := img.Rect.Size()
	longer := max(from.X, from.Y, previewSide)
	width, height := max(1, from.X*previewSide/longer), max(1, from.Y*previewSide/longer)
	columns := make([]int, taps*width) // where in a row each tap lies
	for i := range columns {
		columns[i] = 4 * (i * from.X / len(columns))
	}
	small := image.NewRGBA(image.Rect(0, 0, width, height))
	sums := make([][3]int, width)
	for y := range height {
		clear(sums)
		for tap := range taps {
			row := img.Pix[(taps*y+tap)*from.Y/(taps*height)*img.Stride:]
			for i, at := range columns {
				sum := &sums[i/taps]
				sum[0] += int(row[at])
				sum[1] += int(row[at+1])
				sum[2] += int(row[at+2])
			}
		}
		for x, sum := range sums {
			small.SetRGBA(x, y, color.RGBA{R: uint8(sum[0] / (taps * taps)), G: uint8(sum[1] / (taps * taps)), B: uint8(sum[2] / (taps * taps)), A: 255})
		}
	}
	return small
}
