package figures

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"gonum.org/v1/plot/vg/vgsvg"
)

// element gives the figure as an svg element. vgsvg escapes the text in it.
func (f *Figure) element() string {
	canvas := vgsvg.New(f.width, f.height())
	f.drawOn(canvas)
	var out bytes.Buffer
	_, _ = canvas.WriteTo(&out) // a buffer takes everything
	_, element, _ := strings.Cut(out.String(), "<svg ")
	return "<svg " + strings.ReplaceAll(element, `style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`)
}

// Inline gives the figure for a page, which sets it in the reader's fonts.
func (f *Figure) Inline() template.HTML { return template.HTML(f.element()) }

// SVG gives the figure as a file that holds its font.
func (f *Figure) SVG() ([]byte, error) {
	body := strings.TrimSuffix(f.element(), "</svg>\n")
	font := base64.StdEncoding.EncodeToString(liberationsansregular.TTF)
	return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>
%s<style>@font-face{font-family:"Liberation Sans";src:url(data:font/ttf;base64,%s)}</style>
</svg>
`, body, font), nil
}
