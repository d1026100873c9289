package report

import (
	"fmt"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
)

const (
	plotted  = 4000
	plotSide = 400
)

// plot sets image evidence against text evidence, in a square whose origin is at the bottom left.
type plot struct {
	Marks map[analyzers.Label]string // an SVG path for each label
	Lines string                     // the two thresholds
	Shown int
}

// Each label has a shape as well as a colour.
var shapes = map[analyzers.Label]string{
	analyzers.UI: "m0 -3.4l3.2 5.6h-6.4z",
	analyzers.MB: "m-2.3 0a2.3 2.3 0 1 0 4.6 0a2.3 2.3 0 1 0 -4.6 0",
	analyzers.UT: "m-2.3 -2.3h4.6v4.6h-4.6z",
}

func newPlot(r *run.Run) plot {
	rule := r.Info.Settings.Rule
	paths := map[analyzers.Label]*strings.Builder{analyzers.UI: {}, analyzers.MB: {}, analyzers.UT: {}}
	p := plot{Marks: map[analyzers.Label]string{}}
	for _, i := range seeded.Subset(rule.Seed, "plot", len(r.Samples), plotted, func(i int) string { return r.Samples[i].ID }) {
		if s := &r.Samples[i]; s.Kind != analyzers.Repeat {
			image, text := rule.Evidence(&s.Scores)
			fmt.Fprintf(paths[s.Bias], "M%.1f %.1f%s", plotSide*text, plotSide*(1-image), shapes[s.Bias])
			p.Shown++
		}
	}
	for label, path := range paths {
		p.Marks[label] = path.String()
	}
	e := plotSide * rule.Epsilon
	p.Lines = fmt.Sprintf("M0 %.1fL%.1f 0M%.1f %dL%d %.1f", plotSide-e, plotSide-e, e, plotSide, plotSide, e)
	return p
}
