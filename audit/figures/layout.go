package figures

import (
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths are in points.
const (
	margin     = 2
	gutter     = 8
	lineHeight = 10
)

// block is a strip of a figure, as wide as the canvas that it is given.
type block struct {
	height vg.Length
	draw   func(draw.Canvas)
}

func (f *Figure) height() vg.Length { return stack(f.blocks...).height + 2*margin }

func (f *Figure) drawOn(canvas vg.CanvasSizer) {
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	stack(f.blocks...).draw(draw.Crop(c, margin, -margin, margin, -margin))
}

// stack puts blocks under each other.
func stack(blocks ...block) block {
	var total vg.Length
	for _, b := range blocks {
		total += b.height
	}
	return block{total, func(c draw.Canvas) {
		for _, b := range blocks {
			c.Min.Y = c.Max.Y - b.height
			b.draw(c)
			c.Max.Y = c.Min.Y
		}
	}}
}

func space(height vg.Length) block { return block{height, func(draw.Canvas) {}} }

// panels gives each run a panel of its own, some to a row. With several runs, each stands under its name.
func panels(runs []Run, width vg.Length, perRow int, panel func(r Run, width vg.Length) block) block {
	if len(runs) == 1 {
		return panel(runs[0], width)
	}
	each := (width - 2*margin - vg.Length(perRow-1)*gutter) / vg.Length(perRow)
	var rows []block
	for neighbours := range slices.Chunk(runs, perRow) {
		var names, drawings []block
		for _, r := range neighbours {
			names = append(names, title(r.Name, each))
			drawings = append(drawings, panel(r, each))
		}
		rows = append(rows, space(gutter/2), beside(names, each), beside(drawings, each))
	}
	return stack(rows...)
}

// beside puts blocks of one width in a row.
func beside(blocks []block, each vg.Length) block {
	var tallest vg.Length
	for _, b := range blocks {
		tallest = max(tallest, b.height)
	}
	return block{tallest, func(c draw.Canvas) {
		for _, b := range blocks {
			c.Max.X = c.Min.X + each
			b.draw(c)
			c.Min.X = c.Max.X + gutter
		}
	}}
}

func title(name string, width vg.Length) block {
	lines := wrap(name, width)
	style := lettering(ink)
	style.XAlign = draw.XCenter
	style.YAlign = draw.YTop
	return block{vg.Length(len(lines))*lineHeight + 2, func(c draw.Canvas) {
		c.FillText(style, vg.Point{X: c.Center().X, Y: c.Max.Y}, strings.Join(lines, "\n"))
	}}
}

// key is one entry of a legend.
type key struct {
	text    string
	symbols []plot.Thumbnailer
}

// legend is one centred line. gonum's own is a column inside the plot, where it would cover data.
func legend(keys ...key) block {
	const symbolWidth, symbolHeight, padding = 13, 6, 3
	style := lettering(ink)
	style.YAlign = draw.YCenter
	var total vg.Length
	for _, k := range keys {
		total += symbolWidth + padding + style.Width(k.text) + gutter
	}
	return block{lineHeight + 4, func(c draw.Canvas) {
		at := vg.Point{X: c.Center().X - (total-gutter)/2, Y: c.Max.Y - lineHeight/2}
		for _, k := range keys {
			c.Min = at.Add(vg.Point{Y: -symbolHeight / 2})
			c.Max = at.Add(vg.Point{X: symbolWidth, Y: symbolHeight / 2})
			for _, symbol := range k.symbols {
				symbol.Thumbnail(&c)
			}
			at.X += symbolWidth + padding
			c.FillText(style, at, k.text)
			at.X += style.Width(k.text) + gutter
		}
	}}
}
