package encode

import (
	"context"

	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/tokens"
)

// Input is what one record is made from: one of a sample's pictures, or one window of its text.
type Input struct {
	Sample *dataset.Sample
	Part   int
	hash   store.Hash
}

// Distinct lists the samples' pictures, or their windows, each once.
func Distinct(samples []*dataset.Sample, m features.Modality) (inputs []Input) {
	seen := map[store.Hash]bool{}
	for _, s := range samples {
		for part, hash := range store.Keys(s, m) {
			if !seen[hash] {
				seen[hash] = true
				inputs = append(inputs, Input{s, part, hash})
			}
		}
	}
	return inputs
}

// SetWindows divides each sample's text into the windows that this model has room for.
func (s Setup) SetWindows(ctx context.Context, samples []*dataset.Sample) error {
	return parallel.For(ctx, len(samples), func(i int) error {
		row := samples[i]
		windows, err := tokens.Windows(s.Model.Tokenizer(), row.Text)
		if s.FirstPartOnly {
			row.Cut = windows != nil
		} else {
			row.Windows, row.Cut = windows, windows != nil && windows[len(windows)-1][1] < len(row.Text)
		}
		return err
	})
}

// Pixels reads and prepares a picture.
func (s Setup) Pixels(in Input) ([]uint8, error) {
	content, err := in.Sample.Images()[in.Part].Content()
	if err != nil {
		return nil, err
	}
	recipe := s.Model.Pixels()
	if s.stretches() {
		recipe.Shortest = 0
	}
	recipe.Quick = s.Target.Arithmetic().QuickDecoding
	return recipe.Prepare(content)
}

// stretches says that a model which was trained on a picture's centre is shown all of it, squeezed into a square.
func (s Setup) stretches() bool { return s.Model.Pixels().Shortest > 0 && !s.FirstPartOnly }

// Caption prepares a window.
func (s Setup) Caption(in Input) (tokens.Caption, error) {
	return s.Model.Tokenizer().Split(in.Sample.Passages()[in.Part])
}
