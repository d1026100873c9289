package plant

import (
	"fmt"
	"image"
	"math"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// copiesEach is how many near copies a row gets. With its own, that is enough to be learned by heart.
const copiesEach = 3

// nearCopies posts some rows that have no cue again: cropped, saved anew, and with a link after the caption.
// A copy has its row's class, and gives that away no more than the row does, so it is MB.
func nearCopies(rows []row, share float64, seed int64) (copies []row, err error) {
	taken := map[string]bool{}
	var plain []row
	for _, r := range rows {
		taken[r.id] = true
		if r.bias == analyzers.MB {
			plain = append(plain, r)
		}
	}
	wanted := int(math.Round(share * float64(len(rows))))
	if wanted > len(plain) {
		return nil, fault.Usagef("--near-copies asks for %d rows without a cue, and there are %d; lower it, or --rate", wanted, len(plain))
	}
	for _, i := range seeded.Subset(seed, "near copies", len(plain), wanted, func(i int) string { return plain[i].id }) {
		for k := range copiesEach {
			r := plain[i]
			for taken[r.id] {
				r.id += fmt.Sprint("-copy", k+1)
			}
			taken[r.id] = true
			r.text += fmt.Sprintf(" https://link.example/%06x", seeded.Draw(seed, "link", r.id)>>40)
			r.cue = nearCopy
			r.alteration = &imageCue{fmt.Sprint(nearCopy, k), func(img *image.NRGBA) *image.NRGBA { return cropped(img, k) }}
			copies = append(copies, r)
		}
	}
	return copies, nil
}

const nearCopy = "near copy"

// cropped makes the k-th copy. Each loses a little more of the edges.
func cropped(img *image.NRGBA, k int) *image.NRGBA {
	edge := 0.02 * float64(k+1)
	inner := imaging.Crop(img, part(img, edge, edge, 1-edge, 1-edge))
	return imaging.Resize(inner, img.Rect.Dx(), img.Rect.Dy(), imaging.Linear)
}
