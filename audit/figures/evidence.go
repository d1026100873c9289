package figures

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// MostPoints is how many samples the evidence plot shows. More would only cover each other, and slow a PDF's viewer.
const MostPoints = 4000

// Plotted gives the samples of the evidence plot. Repeats are left out, since their labels do not come from their scores.
func Plotted(r *run.Run) (samples []*run.Sample) {
	for _, i := range seeded.Subset(r.Info.Settings.Rule.Seed, "plot", len(r.Samples), MostPoints, func(i int) string { return r.Samples[i].ID }) {
		if s := &r.Samples[i]; s.Kind != analyzers.Repeat {
			samples = append(samples, s)
		}
	}
	return samples
}

// Thresholded tells whether a run's labels are where the mean gap passes ε, so that two lines part them in the evidence plot.
func Thresholded(r *run.Run) bool { return r.Info.Settings.Vote == analyzers.Mean }

// Evidence sets each sample's evidence from the image against that from the text.
func Evidence(runs []Run, width vg.Length) *Figure {
	f := &Figure{Name: "evidence", width: width, header: []string{"run", "id", "class", "bias", "image_evidence", "text_evidence"}}
	points := map[*run.Run]map[analyzers.Label]plotter.XYs{}
	for _, r := range runs {
		byLabel := map[analyzers.Label]plotter.XYs{}
		for _, s := range Plotted(r.Run) {
			image, text := r.Info.Settings.Evidence(&s.Scores)
			byLabel[s.Bias] = append(byLabel[s.Bias], plotter.XY{X: text, Y: image})
			f.rows = append(f.rows, []string{r.Name, s.ID, s.Class, string(s.Bias), table.Number(image), table.Number(text)})
		}
		points[r.Run] = byLabel
	}
	var keys []key
	for _, label := range analyzers.Labels() {
		keys = append(keys, key{string(label), []plot.Thumbnailer{looks[label].points(nil, 2.5)}})
	}
	if slices.ContainsFunc(runs, func(r Run) bool { return Thresholded(r.Run) }) {
		keys = append(keys, key{"gap of ±ε", []plot.Thumbnailer{line(dashed)}})
	}
	f.blocks = []block{legend(keys...), panels(runs, width, 2, func(r Run, width vg.Length) block {
		return scatter(r.Run, points[r.Run], width)
	})}
	return f
}

func scatter(r *run.Run, points map[analyzers.Label]plotter.XYs, width vg.Length) block {
	p := newPlot("text evidence", "image evidence")
	p.Add(grid())
	// Points are small where they are many, or the panel is small.
	radius := min(1.5, width/130)
	if len(r.Samples) <= 100 {
		radius *= 1.6
	}
	for _, label := range []analyzers.Label{analyzers.MB, analyzers.UI, analyzers.UT} {
		p.Add(looks[label].points(points[label], radius))
	}
	if epsilon := r.Info.Settings.Epsilon; Thresholded(r) {
		p.Add(line(dashed, plotter.XY{X: 0, Y: epsilon}, plotter.XY{X: 1 - epsilon, Y: 1}))
		p.Add(line(dashed, plotter.XY{X: epsilon, Y: 0}, plotter.XY{X: 1, Y: 1 - epsilon}))
	}
	span(&p.X, 1, 2)
	span(&p.Y, 1, 2)
	return block{width - 6, p.Draw}
}
