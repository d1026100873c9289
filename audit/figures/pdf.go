package figures

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// PDF gives the figure as one page that holds the letters of its font that it uses.
func (f *Figure) PDF() ([]byte, error) {
	size := fpdf.SizeType{Wd: f.width.Points(), Ht: f.height().Points()}
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size})
	// With no date and a fixed order, the same figure is the same file.
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	// fpdf pads the font's tables where they lie, so it gets a copy.
	doc.AddUTF8FontFromBytes(pdfFont, "", bytes.Clone(liberationsansregular.TTF))
	doc.AddPage()
	f.drawOn(&pdfCanvas{doc: doc, width: f.width, height: f.height()})
	var out bytes.Buffer
	err := doc.Output(&out)
	return out.Bytes(), err
}

const pdfFont = "LiberationSans"

// pdfCanvas is a vg.Canvas. gonum's own for PDF writes each byte as a letter of Windows-1252, which garbles "ε" and
// any name that is not ASCII, and it gives no way to the document under it.
type pdfCanvas struct {
	doc           *fpdf.Fpdf
	width, height vg.Length
	pen
	saved []pen
}

// pen is handed to the document at each stroke, since fpdf does not know what Pop has undone.
type pen struct {
	red, green, blue int
	lineWidth        vg.Length
	dashes           []float64
	dashOffset       vg.Length
}

// place turns a point over: fpdf counts down from the top, and vg up from the bottom.
func (c *pdfCanvas) place(p vg.Point) (x, y float64) { return p.X.Points(), (c.height - p.Y).Points() }

func (c *pdfCanvas) Size() (width, height vg.Length) { return c.width, c.height }

func (c *pdfCanvas) SetLineWidth(width vg.Length) { c.lineWidth = width }

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	c.dashes = nil
	for _, dash := range pattern {
		c.dashes = append(c.dashes, dash.Points())
	}
	c.dashOffset = offset
}

// SetColor takes no notice of transparency, which some publishers refuse and no figure has.
func (c *pdfCanvas) SetColor(to color.Color) {
	if to == nil {
		to = color.Black
	}
	red, green, blue, _ := to.RGBA()
	c.red, c.green, c.blue = int(red>>8), int(green>>8), int(blue>>8)
}

func (c *pdfCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.doc.Transform(fpdf.TransformMatrix{A: cos, B: sin, C: -sin, D: cos})
}

func (c *pdfCanvas) Translate(by vg.Point) {
	c.doc.Transform(fpdf.TransformMatrix{A: 1, D: 1, E: by.X.Points(), F: by.Y.Points()})
}

func (c *pdfCanvas) Scale(x, y float64) { c.doc.Transform(fpdf.TransformMatrix{A: x, D: y}) }

func (c *pdfCanvas) Push() {
	c.saved = append(c.saved, c.pen)
	c.doc.TransformBegin()
}

func (c *pdfCanvas) Pop() {
	c.doc.TransformEnd()
	c.pen = c.saved[len(c.saved)-1]
	c.saved = c.saved[:len(c.saved)-1]
}

func (c *pdfCanvas) Stroke(path vg.Path) {
	if c.lineWidth <= 0 {
		return
	}
	c.doc.SetDrawColor(c.red, c.green, c.blue)
	c.doc.SetLineWidth(c.lineWidth.Points())
	c.doc.SetDashPattern(c.dashes, c.dashOffset.Points())
	c.trace(path)
	c.doc.DrawPath("D")
}

func (c *pdfCanvas) Fill(path vg.Path) {
	c.doc.SetFillColor(c.red, c.green, c.blue)
	c.trace(path)
	c.doc.DrawPath("F")
}

func (c *pdfCanvas) trace(path vg.Path) {
	const degrees = 180 / math.Pi
	for _, step := range path {
		x, y := c.place(step.Pos)
		switch step.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			radius := step.Radius.Points()
			c.doc.ArcTo(x, y, radius, radius, 0, step.Start*degrees, (step.Start+step.Angle)*degrees)
		case vg.CloseComp:
			c.doc.ClosePath()
		default:
			c.doc.SetErrorf("a figure has a curve, which its PDF cannot show")
		}
	}
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.doc.SetFont(pdfFont, "", face.Font.Size.Points())
	c.doc.SetFillColor(c.red, c.green, c.blue)
	c.doc.SetTextColor(c.red, c.green, c.blue)
	x, y := c.place(at)
	c.doc.Text(x, y, text)
}

func (c *pdfCanvas) DrawImage(vg.Rectangle, image.Image) {
	c.doc.SetErrorf("a figure has a picture, which its PDF cannot show")
}
