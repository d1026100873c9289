package audit

import (
	"fmt"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

const cutCaption = "cut-caption"

// sampleFlags lists what a reader should know of a sample before trusting its label.
func sampleFlags(s *dataset.Sample, placeholders map[[32]byte]bool, nearCopy bool) (names []string) {
	add := func(name string, set bool) {
		if set {
			names = append(names, name)
		}
	}
	add("placeholder", slices.ContainsFunc(s.Images(), func(img dataset.Image) bool { return placeholders[img.Hash] }))
	add("near-copy", nearCopy)
	add(cutCaption, s.Cut)
	add("lacks-images", s.LacksImages)
	return names
}

func warnOfCutCaptions(samples []run.Sample) []string {
	cut := 0
	for i := range samples {
		if slices.Contains(samples[i].Flags, cutCaption) {
			cut++
		}
	}
	if cut == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of %d texts are longer than the model reads, and have the flag %s", cut, len(samples), cutCaption)}
}
