package figures

import (
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
)

const barHeight = 11

// byRows finishes a plot of percentages that has a row for each name. Row i lies at -i, so the first is on top.
func byRows(p *plot.Plot, names []string, width, rowHeight vg.Length) block {
	const axisHeight = 26
	var ticks plot.ConstantTicks
	for i, name := range names {
		lines := wrap(name, width*0.3)
		rowHeight = max(rowHeight, vg.Length(len(lines))*lineHeight+2)
		ticks = append(ticks, plot.Tick{Value: -float64(i), Label: strings.Join(lines, "\n")})
	}
	span(&p.X, 100, 4)
	p.Y.Min = 0.5 - float64(len(names))
	p.Y.Max = 0.5
	p.Y.Tick.Marker = ticks
	p.Y.Tick.Length = 0
	p.Y.Tick.Width = 0
	p.Y.Width = 0
	p.Y.Padding = 5 // a page may set the names in a wider font
	return block{vg.Length(len(names))*rowHeight + axisHeight, p.Draw}
}

// bars draws each set of shares as one bar, from UI on the left to UT on the right.
func bars(names []string, sets []run.Shares, width vg.Length) block {
	p := newPlot("share of samples (%)", "")
	for i, shares := range sets {
		var before *plotter.BarChart
		for _, label := range analyzers.Labels() {
			part := bar(label, 100*shares[label].Share)
			part.XMin = -float64(i)
			if before != nil {
				part.StackOn(before)
			}
			p.Add(part)
			before = part
		}
		p.Add(barNotes{shares, -float64(i)})
	}
	return byRows(p, names, width, barHeight+11)
}

func bar(label analyzers.Label, percent float64) *plotter.BarChart {
	return &plotter.BarChart{Values: plotter.Values{percent}, Width: barHeight, Color: looks[label].fill, Horizontal: true}
}

func barLegend(runs []Run) block {
	var labels []key
	for _, label := range analyzers.Labels() {
		labels = append(labels, key{string(label), []plot.Thumbnailer{bar(label, 0)}})
	}
	sampling := key{"95% interval", []plot.Thumbnailer{line(thick)}}
	refitted := func(r Run) bool { return r.Summary.Shares["bias"][analyzers.UI].Refitted != nil }
	if !slices.ContainsFunc(runs, refitted) {
		return legend(append(labels, sampling)...)
	}
	return stack(legend(labels...), legend(sampling, key{"with the fitting", []plot.Thumbnailer{line(thin)}}))
}

// barNotes writes a bar's figures into it, and draws the intervals of UI and UT under their inner ends.
type barNotes struct {
	shares run.Shares
	row    float64
}

// Plot implements plot.Plotter.
func (n barNotes) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	start := 0.0
	for _, label := range analyzers.Labels() {
		percent := 100 * n.shares[label].Share
		style := lettering(looks[label].onFill)
		style.Font.Size--
		style.XAlign = draw.XCenter
		style.YAlign = draw.YCenter
		written := figure.Tenths(percent)
		if style.Width(written)+2 <= x(percent)-x(0) {
			c.FillText(style, vg.Point{X: x(start + percent/2), Y: y(n.row)}, written)
		}
		start += percent
	}
	// UT is measured from the right. Its interval lies a little lower, since it meets UI's where MB is small.
	under := y(n.row) - barHeight/2
	whisker(c, n.shares[analyzers.UI], under-2, func(share float64) vg.Length { return x(100 * share) })
	whisker(c, n.shares[analyzers.UT], under-4, func(share float64) vg.Length { return x(100 - 100*share) })
}

// whisker draws a share's interval thick and, where it is known, the wider one that covers the fitting thin.
func whisker(c draw.Canvas, share run.Share, y vg.Length, x func(share float64) vg.Length) {
	const tip = 1.2
	c.StrokeLine2(thick, x(share.Interval[0]), y, x(share.Interval[1]), y)
	if share.Refitted == nil {
		return
	}
	from, to := x(share.Refitted[0]), x(share.Refitted[1])
	c.StrokeLine2(thin, from, y, to, y)
	c.StrokeLine2(thin, from, y-tip, from, y+tip)
	c.StrokeLine2(thin, to, y-tip, to, y+tip)
}

// shareColumns name what shareCells gives.
var shareColumns = []string{"count", "percent", "low", "high", "refitted_low", "refitted_high"}

func shareCells(s run.Share) []string {
	cells := []string{strconv.Itoa(s.Count), percentCell(100 * s.Share), percentCell(100 * s.Interval[0]), percentCell(100 * s.Interval[1])}
	if s.Refitted == nil {
		return append(cells, "", "")
	}
	return append(cells, percentCell(100*s.Refitted[0]), percentCell(100*s.Refitted[1]))
}

// percentCell has decimals to spare, so that a reader who rounds it gets the figure that is drawn.
func percentCell(percent float64) string { return figure.Fixed(percent, 4) }

// Shares shows how each view labels the samples, and under them the run's own labels.
func Shares(runs []Run, width vg.Length) *Figure {
	f := &Figure{Name: "shares", width: width, header: slices.Concat([]string{"run", "view", "bias"}, shareColumns)}
	for _, r := range runs {
		names, sets := sharesByView(r.Run)
		for i, shares := range sets {
			for _, label := range analyzers.Labels() {
				f.rows = append(f.rows, slices.Concat([]string{r.Name, names[i], string(label)}, shareCells(shares[label])))
			}
		}
	}
	f.blocks = []block{barLegend(runs), panels(runs, width, 1, func(r Run, width vg.Length) block {
		names, sets := sharesByView(r.Run)
		return bars(names, sets, width)
	})}
	return f
}

func sharesByView(r *run.Run) (names []string, sets []run.Shares) {
	for _, view := range r.Info.Settings.Views {
		names = append(names, view)
		sets = append(sets, r.Summary.Shares[view])
	}
	return append(names, Verdict(r)), append(sets, r.Summary.Shares["bias"])
}

// Verdict names what gave a run its labels.
func Verdict(r *run.Run) string {
	if r.Info.Learned != nil {
		return "learned rule"
	}
	return r.Info.Settings.Vote + " vote"
}
