package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/models/features"
)

// Magenta and green, of a pair that stays apart in the common kinds of colour blindness and differs in lightness.
var toward, against = color.NRGBA{R: 208, G: 28, B: 139}, color.NRGBA{R: 120, G: 220, B: 90}

// Overlay is a picture's flow and core, ready to lay over it.
type Overlay struct {
	Heat template.URL // a pixel for each patch
	Core string       // an SVG path that marks the core's patches
	Side int          // patches along each edge
}

// NewOverlay draws the flow of one of a pair's pictures. flows holds that of its patches and that of its words.
func NewOverlay(pair *features.Pair, flows [2][]float64, picture int) Overlay {
	from, to := pair[features.Image].Bounds(picture)
	patches, flow := pair[features.Image].Tokens[from:to], flows[features.Image][from:to]
	o := Overlay{Side: Side(len(patches))}

	// The map is scaled to its own peak, and is fainter where more flows from the words than from the picture.
	total, fromWords := floats.Norm(flow, 1), floats.Norm(flows[features.Text], 1)
	opacity := 200 / (floats.Norm(flow, math.Inf(1)) + 1e-12) * total / (max(total, fromWords) + 1e-12)
	heat := image.NewNRGBA(image.Rect(0, 0, o.Side, o.Side))
	for i, value := range flow {
		c := toward
		if value < 0 {
			c = against
		}
		c.A = uint8(opacity * math.Abs(value))
		heat.SetNRGBA(i%o.Side, i/o.Side, c)
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, heat) // a buffer takes everything
	o.Heat = DataURL("image/png", encoded.Bytes())
	o.Core = dots(patches, o.Side)
	return o
}

// Side is how many patches lie along each edge of a square of them.
func Side(patches int) int { return int(math.Round(math.Sqrt(float64(patches)))) }

// dots puts a small circle in each patch of the core. The patches are scattered, so an outline would be a maze.
func dots(patches []features.Token, side int) string {
	var path strings.Builder
	for i, patch := range patches {
		if patch.InCore {
			fmt.Fprintf(&path, "M%d.38 %d.5a.12 .12 0 1 0 .24 0a.12 .12 0 1 0 -.24 0", i%side, i/side)
		}
	}
	return path.String()
}

// Cropped places the overlay on the square at a picture's centre. crop is as in run.Model.
func Cropped(crop float64, width, height int) template.CSS {
	if crop == 0 || min(width, height) == 0 {
		return ""
	}
	side := 100 * crop * float64(min(width, height))
	across, down := side/float64(width), side/float64(height)
	return template.CSS(fmt.Sprintf("left:%.1f%%;top:%.1f%%;width:%.1f%%;height:%.1f%%", (100-across)/2, (100-down)/2, across, down))
}

// DataURL puts a file into a page.
func DataURL(kind string, content []byte) template.URL {
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(content))
}
