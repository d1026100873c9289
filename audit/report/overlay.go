package report

import (
	"bytes"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/audit/internal/runstore"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/models/features"
)

// Magenta and green, of a pair that stays apart in the common kinds of colour blindness and differs in lightness.
var toward, against = color.NRGBA{R: 208, G: 28, B: 139}, color.NRGBA{R: 120, G: 220, B: 90}

// overlay is a sample's flow and core, ready to lay over its picture and caption.
type overlay struct {
	Heat  template.URL // a pixel for each patch; empty without features
	Core  string       // an SVG path that marks the core's patches
	Side  int          // patches along each edge
	Spans []span       // the caption, piece by piece
}

type span struct {
	Text   string
	Colour template.CSS // empty between words
	Core   bool
}

// newOverlay gives the plain caption if store is nil, or lacks the sample.
func newOverlay(s *run.Sample, store *runstore.Features) overlay {
	plain := overlay{Spans: []span{{Text: clip(s.Text)}}}
	if store == nil {
		return plain
	}
	pair, err := store.Pair(s)
	if err != nil {
		return plain
	}
	flows := store.Flow(s, &pair)
	words, wordFlows := byWord(pair[features.Text].Tokens, flows[features.Text])
	// Patches are many and words few, so each modality is scaled to its own peak. The one with less flow is fainter.
	totals := []float64{floats.Norm(flows[features.Image], 1), floats.Norm(flows[features.Text], 1)}
	tint := func(m features.Modality, values []float64, i int) color.NRGBA {
		c := toward
		if values[i] < 0 {
			c = against
		}
		c.A = uint8(200 * math.Abs(values[i]) / (floats.Norm(values, math.Inf(1)) + 1e-12) * totals[m] / (floats.Max(totals) + 1e-12))
		return c
	}

	patches := pair[features.Image].Tokens
	o := overlay{Side: int(math.Round(math.Sqrt(float64(len(patches)))))}
	heat := image.NewNRGBA(image.Rect(0, 0, o.Side, o.Side))
	for i := range patches {
		heat.SetNRGBA(i%o.Side, i/o.Side, tint(features.Image, flows[features.Image], i))
	}
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, heat) // a buffer takes everything
	o.Heat = dataURL("image/png", encoded.Bytes())
	o.Core = dots(patches, o.Side)

	at := 0
	for i, word := range words {
		if word.End > 2*shownRunes {
			break
		}
		c := tint(features.Text, wordFlows, i)
		colour := template.CSS(fmt.Sprintf("rgba(%d,%d,%d,%.2f)", c.R, c.G, c.B, float64(c.A)/400))
		o.Spans = append(o.Spans, span{Text: s.Text[at:word.Start]}, span{s.Text[word.Start:word.End], colour, word.InCore})
		at = word.End
	}
	o.Spans = append(o.Spans, span{Text: clip(s.Text[at:])})
	return o
}

// cropped places the overlay on the square at a picture's centre. crop is as in run.Model.
func cropped(crop float64, width, height int) template.CSS {
	if crop == 0 || min(width, height) == 0 {
		return ""
	}
	side := 100 * crop * float64(min(width, height))
	across, down := side/float64(width), side/float64(height)
	return template.CSS(fmt.Sprintf("left:%.1f%%;top:%.1f%%;width:%.1f%%;height:%.1f%%", (100-across)/2, (100-down)/2, across, down))
}

// byWord sums the flow of each word's tokens.
func byWord(tokens []features.Token, flow []float64) (words []features.Token, sums []float64) {
	for t, token := range tokens {
		switch n := len(words); {
		case token.Start == token.End:
		case n > 0 && words[n-1].Start == token.Start:
			sums[n-1] += flow[t]
		default:
			words = append(words, token)
			sums = append(sums, flow[t])
		}
	}
	return words, sums
}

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
