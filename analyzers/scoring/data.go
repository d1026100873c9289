package scoring

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/copies"
	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Row is what is known of a sample before it is encoded.
type Row struct {
	Class   int
	Caption string
	Group   int // rows that share an image, a caption or a tag have the same
	// Twins lists further groups with which it shares one of those, without joining them.
	Twins []int
}

// Data is a data set's rows, with their features.
type Data struct {
	Rows      []Row
	Classes   int
	Positions [2]int // of each tower
	// Features reads a row's features. It is called from several goroutines.
	Features func(row int) (features.Pair, error)
}

// each reads the rows' features on all cores. i counts the given rows.
func (data Data) each(ctx context.Context, rows []int, visit func(i int, pair *features.Pair)) error {
	return parallel.For(ctx, len(rows), func(i int) error {
		pair, err := data.Features(rows[i])
		if err == nil {
			visit(i, &pair)
		}
		return err
	})
}

// sample leaves the masked passes out unless they are wanted, so that it makes no difference whether a store has them.
// Its vectors are copies: a record's values share one array, and the tokens in that can then be freed.
func sample(caption string, pair *features.Pair, masked bool) detect.Sample {
	s := detect.Sample{Caption: caption}
	add := func(part detect.Part, piece int, vector []float32) {
		if piece == 0 {
			s.Vectors[part] = slices.Clone(vector)
		} else {
			s.Further[part] = append(s.Further[part], slices.Clone(vector))
		}
	}
	for m, parts := range [2][3]detect.Part{{detect.Image, detect.ImageCore, detect.ImageRest}, {detect.Text, detect.TextCore, detect.TextRest}} {
		for k := range pair[m].Parts() {
			it := pair[m].Part(k)
			add(parts[0], k, it.Whole)
			if masked {
				add(parts[1], k, it.Core)
				add(parts[2], k, it.Rest)
			}
			if features.Modality(m) == features.Image && pair[m].Texture != nil {
				add(detect.Texture, k, it.Texture)
			}
		}
	}
	return s
}

// compared is what copies are known by. The pair's tokens must be in the fit's bases.
func compared(row *Row, pair *features.Pair) copies.Row {
	c := copies.Row{Wording: copies.NewWording(row.Caption)}
	for m := range pair {
		c.Embeddings[m] = slices.Clone(pair[m].Part(0).Whole)
	}
	image := &pair[features.Image]
	for k := 0; k < image.Parts() && image.Width() == features.Components; k++ {
		c.Pictures = append(c.Pictures, copies.NewPicture(image.Part(k).Vectors))
	}
	return c
}
