package dataset

import (
	"slices"

	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// glanced is about how many images a Glance opens.
const glanced = 500

// chooseGlanced picks the images to open, from each manifest its share.
func (r *reader) chooseGlanced() {
	bySource := make([][]imageCell, len(r.Sources))
	seen := map[imageCell]bool{}
	for i := range r.Samples {
		cell := r.cellOf(&r.Samples[i])
		if !seen[cell] {
			seen[cell] = true
			bySource[cell.source] = append(bySource[cell.source], cell)
		}
	}
	r.opened = map[imageCell]bool{}
	for _, cells := range bySource {
		share := 1 + glanced*len(cells)/max(1, len(seen))
		// A fixed stride could fall in step with the rows' classes, so the images are drawn at random.
		for _, i := range seeded.Subset(r.seed, "glance", len(cells), share, func(i int) string { return cells[i].text }) {
			r.opened[cells[i]] = true
		}
	}
}

// dropUnsoundManifests leaves out the unopened rows of each manifest in which every opened image had a fault.
func (r *reader) dropUnsoundManifests() {
	sound := map[int]bool{}
	for i := range r.Samples {
		if s := &r.Samples[i]; s.Image.Bytes > 0 {
			sound[s.Source] = true
		}
	}
	faulty := map[int]bool{}
	for _, skip := range r.Skipped {
		faulty[skip.Source] = true
	}
	r.Samples = slices.DeleteFunc(r.Samples, func(s Sample) bool { return faulty[s.Source] && !sound[s.Source] })
}
