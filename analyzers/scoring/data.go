package scoring

import (
	"context"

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
func sample(row *Row, pair *features.Pair, masked bool) detect.Sample {
	image, text := &pair[features.Image], &pair[features.Text]
	s := detect.Sample{Caption: row.Caption}
	s.Vectors[detect.Image], s.Vectors[detect.Text] = image.Whole, text.Whole
	s.Vectors[detect.Texture] = image.Texture
	if masked {
		s.Vectors[detect.ImageCore], s.Vectors[detect.ImageRest] = image.Core, image.Rest
		s.Vectors[detect.TextCore], s.Vectors[detect.TextRest] = text.Core, text.Rest
	}
	return s
}
