package picture

import (
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

// Draw takes up to n samples at random, from different groups. Being random, they show a shortcut as it is and not at
// its best. The draw goes by content, so it does not depend on the order of the rows.
func Draw(samples []*run.Sample, n int) (drawn []*run.Sample) {
	taken := map[int]bool{}
	for _, i := range seeded.Order(0, "examples", len(samples), func(i int) string { return samples[i].ImageHash + samples[i].Text }) {
		if len(drawn) == n {
			break
		}
		if s := samples[i]; !taken[s.Group] {
			taken[s.Group] = true
			drawn = append(drawn, s)
		}
	}
	return drawn
}

// Ordinary draws up to n samples that carry no look.
func Ordinary(r *run.Run, n int) []*run.Sample {
	var plain []*run.Sample
	for i := range r.Samples {
		s := &r.Samples[i]
		if !slices.ContainsFunc(s.Shortcuts, func(id string) bool { return strings.HasPrefix(id, "look-") }) {
			plain = append(plain, s)
		}
	}
	return Draw(plain, n)
}
