package detect

import (
	"context"
	"slices"

	"github.com/modality-bias-eval/modbias/analyzers/phrases"
	"github.com/modality-bias-eval/modbias/internal/parallel"
)

// learnToRead fits all that needs no class. It reads the fit rows by the same two steps as Model.Read, so that a
// copy of a fit row is read as that row is.
func (f *Fitted) learnToRead(ctx context.Context, samples []Sample) (err error) {
	if f.Model.Speller, err = fitSpeller(ctx, samples); err != nil {
		return err
	}
	err = inChunks(ctx, len(samples), func(first, end int) { f.Model.Speller.spell(samples[first:end]) })
	if err != nil {
		return err
	}
	err = parallel.For(ctx, int(Parts), func(part int) (err error) {
		f.Model.PartSpaces[part], err = fitSpace(samples, Part(part))
		return err
	})
	if err != nil {
		return err
	}

	f.Readings = make([]Reading, len(samples))
	err = inChunks(ctx, len(samples), func(first, end int) {
		f.Model.locate(samples[first:end], f.Readings[first:end])
	})
	if err != nil {
		return err
	}
	f.rememberCoordinates()

	if err := f.findMotifs(ctx); err != nil {
		return err
	}
	return inChunks(ctx, len(samples), func(first, end int) {
		f.Model.recognise(f.Readings[first:end])
	})
}

func fitSpace(samples []Sample, part Part) (Space, error) {
	all, starts := pieces(samples, part)
	if slices.ContainsFunc(all, func(v []float32) bool { return len(v) == 0 }) {
		return Space{}, nil
	}
	if err := checkWidth(samples, part, len(all[0])); err != nil {
		return Space{}, err
	}
	fitCentring := ByDirection
	if part == Texture {
		fitCentring = ByChannel
	}
	centring := fitCentring(all)
	components, err := FitComponents(pooled(centring.Apply(all), starts))
	return Space{Centring: centring, Components: components, Several: len(all) > len(samples)}, err
}

// rememberCoordinates gathers each part's coordinates in one matrix, which the readings then share.
func (f *Fitted) rememberCoordinates() {
	for part := range Parts {
		x := f.Model.coordinates(f.Readings, part)
		f.Memory.PartData[part] = ProbeData{X: x, Scatter: f.Model.PartSpaces[part].Components.Scatter}
		for i := range f.Readings {
			f.Readings[i].Coordinates[part] = x.Row(i)
		}
	}
}

func (f *Fitted) findMotifs(ctx context.Context) error {
	for _, part := range slices.Concat(lookParts[:]...) {
		coordinates, _ := stacked(f.Readings, part)
		found, err := fitLooks(ctx, coordinates, f.Memory.PartData[part].Scatter)
		if err != nil {
			return err
		}
		f.Model.PartSpaces[part].Looks = found
	}
	captions := make([]phrases.Caption, len(f.Readings))
	for i := range captions {
		captions[i] = f.Readings[i].Caption
	}
	f.Model.Vocabulary = phrases.NewVocabulary(captions)
	return nil
}

func inChunks(ctx context.Context, rows int, do func(first, end int)) error {
	const chunk = 96
	return parallel.For(ctx, (rows+chunk-1)/chunk, func(k int) error {
		do(k*chunk, min(rows, (k+1)*chunk))
		return nil
	})
}
