package figures

import (
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
)

// Epsilon shows how the shares would move with the threshold. A learned rule has no threshold, which its
// panel says. The figure is nil if all runs have such a rule.
func Epsilon(runs []Run, width vg.Length) *Figure {
	f := &Figure{Name: "epsilon", width: width, header: slices.Concat([]string{"run", "epsilon", "bias"}, shareColumns)}
	sweeps := map[*run.Run][]run.AtEpsilon{}
	for _, r := range runs {
		sweep := r.Summary.Sweep
		if sweep == nil { // an earlier release stored none
			sweep = run.Sweep(r.Run)
		}
		sweeps[r.Run] = sweep
		for _, at := range sweep {
			for _, label := range analyzers.Labels() {
				place := []string{r.Name, strconv.FormatFloat(at.Epsilon, 'g', -1, 64), string(label)}
				f.rows = append(f.rows, slices.Concat(place, shareCells(at.Shares[label])))
			}
		}
	}
	if f.rows == nil {
		return nil
	}
	var keys []key
	for _, label := range analyzers.Labels() {
		keys = append(keys, key{string(label), []plot.Thumbnailer{line(curve(label)), looks[label].points(nil, 2.5)}})
	}
	if slices.ContainsFunc(runs, func(r Run) bool { return onSweep(r.Run) }) {
		keys = append(keys, key{"the run's ε", []plot.Thumbnailer{line(dashed)}})
	}
	f.blocks = []block{legend(keys...), panels(runs, width, 2, func(r Run, width vg.Length) block {
		return curves(r.Run, sweeps[r.Run], width)
	})}
	return f
}

// onSweep tells whether a run's own labels are those of the sweep at its ε. They are not if its views vote by
// thresholds of their own.
func onSweep(r *run.Run) bool {
	return Thresholded(r) || r.Info.Learned == nil && len(r.Info.Settings.Thresholds) == 0
}

func curve(label analyzers.Label) draw.LineStyle {
	return draw.LineStyle{Color: looks[label].stroke, Width: 0.9}
}

func curves(r *run.Run, sweep []run.AtEpsilon, width vg.Length) block {
	if sweep == nil {
		return title("A learned rule has no threshold.", width)
	}
	p := newPlot("threshold ε", "share of samples (%)")
	p.Add(grid())
	for _, label := range analyzers.Labels() {
		p.Add(band(sweep, label))
	}
	// A band may lie under another, so its edges are drawn over all.
	for _, label := range analyzers.Labels() {
		edges := band(sweep, label)
		edges.Color = nil
		edges.LineStyle = draw.LineStyle{Color: looks[label].stroke, Width: 0.2}
		p.Add(edges)
	}
	for _, label := range analyzers.Labels() {
		var shares plotter.XYs
		for _, at := range sweep {
			shares = append(shares, plotter.XY{X: at.Epsilon, Y: 100 * at.Shares[label].Share})
		}
		p.Add(line(curve(label), shares...), looks[label].points(shares, min(2.2, width/70)))
	}
	if own := r.Info.Settings.Epsilon; onSweep(r) {
		p.Add(line(dashed, plotter.XY{X: own, Y: 0}, plotter.XY{X: own, Y: 100}))
	}
	if last := sweep[len(sweep)-1].Epsilon; last <= 0.6 {
		span(&p.X, 0.6, 3)
	} else {
		span(&p.X, 1, 5)
	}
	span(&p.Y, 100, 4)
	return block{max(110, 0.66*width), p.Draw}
}

// band shades a label's 95% intervals, in a pale tint of its colour.
func band(sweep []run.AtEpsilon, label analyzers.Label) *plotter.Polygon {
	var outline plotter.XYs
	for _, at := range sweep {
		outline = append(outline, plotter.XY{X: at.Epsilon, Y: 100 * at.Shares[label].Interval[0]})
	}
	for _, at := range slices.Backward(sweep) {
		outline = append(outline, plotter.XY{X: at.Epsilon, Y: 100 * at.Shares[label].Interval[1]})
	}
	red, green, blue, _ := looks[label].stroke.RGBA()
	pale := func(level uint32) uint8 { return uint8(255 - (255-level>>8)/4) }
	return &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: color.NRGBA{R: pale(red), G: pale(green), B: pale(blue), A: 255}}
}
