package figures

import (
	"image/color"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/modality-bias-eval/modbias/analyzers"
)

// typeface has the letter widths of Arial and Helvetica, so a viewer without it lays the text out the same.
var typeface = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 8}

var (
	ink   = color.Gray{Y: 0x22}
	faint = color.Gray{Y: 0xe6}

	// Okabe and Ito's orange and blue stay apart in the common kinds of colour blindness. They and the grey also
	// differ in lightness, for a page that is printed without colour.
	orange = color.NRGBA{R: 0xe6, G: 0x9f, A: 0xff}
	blue   = color.NRGBA{G: 0x72, B: 0xb2, A: 0xff}
	grey   = color.Gray{Y: 0xbb}

	thin   = draw.LineStyle{Color: ink, Width: 0.5}
	thick  = draw.LineStyle{Color: ink, Width: 1.4}
	dashed = draw.LineStyle{Color: ink, Width: 0.6, Dashes: []vg.Length{3, 2}}
)

// look is how a label is drawn. Points and lines have a shape as well as a colour.
type look struct {
	fill, onFill color.Color // of a bar, and of the figure in it
	stroke       color.Color
	shape        draw.GlyphDrawer
}

var looks = map[analyzers.Label]look{
	analyzers.UI: {orange, color.Black, orange, draw.PyramidGlyph{}},
	analyzers.MB: {color.Gray{Y: 0xdd}, color.Black, grey, draw.RingGlyph{}},
	analyzers.UT: {blue, color.White, blue, draw.BoxGlyph{}},
}

// points draws a label's marker at each place.
func (l look) points(at plotter.XYs, radius vg.Length) *plotter.Scatter {
	return &plotter.Scatter{XYs: at, GlyphStyle: draw.GlyphStyle{Color: l.stroke, Radius: radius, Shape: l.shape}}
}

func line(style draw.LineStyle, through ...plotter.XY) *plotter.Line {
	return &plotter.Line{XYs: through, LineStyle: style}
}

func lettering(c color.Color) text.Style {
	return text.Style{Color: c, Font: typeface, Handler: plot.DefaultTextHandler}
}

func newPlot(across, up string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text = across
	p.Y.Label.Text = up
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font = typeface
		axis.Label.TextStyle.Color = ink
		axis.Label.Padding = 2
		axis.Tick.Label.Font = typeface
		axis.Tick.Label.Color = ink
		axis.Tick.LineStyle = thin
		axis.Tick.Length = 2.5
		axis.LineStyle = thin
		axis.Padding = 2
	}
	return p
}

// span fixes an axis from 0 to top, in some steps. It comes after Plot.Add, which fits the axes to the data.
func span(axis *plot.Axis, top float64, steps int) {
	var ticks plot.ConstantTicks
	for i := range steps + 1 {
		value := top * float64(i) / float64(steps)
		ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 3, 64)})
	}
	axis.Min = 0
	axis.Max = top
	axis.Tick.Marker = ticks
}

func grid() *plotter.Grid {
	style := draw.LineStyle{Color: faint, Width: 0.4}
	return &plotter.Grid{Vertical: style, Horizontal: style}
}
