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

// detectors lists the three that are compared. A modality keeps the colour and shape of the label that it gives.
var detectors = []struct {
	name string
	look look
	of   func(run.Detectors) run.Accuracy
}{
	{"image", looks[analyzers.UI], func(d run.Detectors) run.Accuracy { return d.Image }},
	{"text", looks[analyzers.UT], func(d run.Detectors) run.Accuracy { return d.Text }},
	{"joint", look{stroke: color.Black, shape: draw.CircleGlyph{}}, func(d run.Detectors) run.Accuracy { return d.Joint }},
}

// Comparison sets runs side by side: their labels' shares above, and their detectors' accuracies below.
func Comparison(runs []Run, width vg.Length) *Figure {
	f := &Figure{Name: "comparison", width: width, header: slices.Concat([]string{"run", "measure"}, shareColumns)}
	var names []string
	var sets []run.Shares
	for _, r := range runs {
		shares := r.Summary.Shares["bias"]
		names = append(names, r.Name)
		sets = append(sets, shares)
		for _, label := range analyzers.Labels() {
			f.rows = append(f.rows, slices.Concat([]string{r.Name, string(label)}, shareCells(shares[label])))
		}
		f.rows = append(f.rows, accuracyRows(r)...)
	}
	var keys []key
	for _, d := range detectors {
		keys = append(keys, key{d.name, []plot.Thumbnailer{d.look.points(nil, 2.5)}})
	}
	keys = append(keys, key{"majority", []plot.Thumbnailer{line(dashed)}})
	f.blocks = []block{barLegend(runs), bars(names, sets, width), space(gutter), legend(keys...), accuracies(runs, names, width)}
	return f
}

// accuracyRows gives nothing for a run of only repeats, on which no detector was measured.
func accuracyRows(r Run) (rows [][]string) {
	measured := r.Summary.Detectors
	if measured.N == 0 {
		return nil
	}
	n := strconv.Itoa(measured.N)
	for _, d := range detectors {
		a := d.of(measured)
		rows = append(rows, []string{r.Name, d.name + " accuracy", n, percentCell(a.Accuracy), percentCell(a.Interval[0]), percentCell(a.Interval[1]), "", ""})
	}
	return append(rows, []string{r.Name, "majority accuracy", n, percentCell(measured.Majority), "", "", "", ""})
}

func accuracies(runs []Run, names []string, width vg.Length) block {
	const apart = 0.24 // between a run's detectors, in rows
	p := newPlot("detector's accuracy (%)", "")
	lines := grid()
	lines.Horizontal.Color = nil
	p.Add(lines)
	for i, r := range runs {
		measured := r.Summary.Detectors
		if measured.N == 0 {
			continue
		}
		row := -float64(i)
		p.Add(line(dashed, plotter.XY{X: measured.Majority, Y: row - 1.6*apart}, plotter.XY{X: measured.Majority, Y: row + 1.6*apart}))
		for k, d := range detectors {
			a := d.of(measured)
			y := row + apart*float64(1-k)
			p.Add(line(thin, plotter.XY{X: a.Interval[0], Y: y}, plotter.XY{X: a.Interval[1], Y: y}))
			p.Add(d.look.points(plotter.XYs{{X: a.Accuracy, Y: y}}, 2))
		}
	}
	return byRows(p, names, width, 25)
}
