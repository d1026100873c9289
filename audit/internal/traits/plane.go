package traits

import (
	"image"
	"slices"
)

// plane is a picture's light, from 0 to 255.
type plane struct {
	values        []float64
	width, height int
}

func lightOf(img *image.NRGBA) plane {
	p := plane{make([]float64, len(img.Pix)/4), img.Rect.Dx(), img.Rect.Dy()}
	for k := range p.values {
		p.values[k] = 0.299*float64(img.Pix[4*k]) + 0.587*float64(img.Pix[4*k+1]) + 0.114*float64(img.Pix[4*k+2])
	}
	return p
}

func (p plane) at(x, y int) float64 { return p.values[y*p.width+x] }

func (p plane) rows() [][]float64 { return slices.Collect(slices.Chunk(p.values, p.width)) }

func (p plane) columns() [][]float64 {
	turned := plane{make([]float64, len(p.values)), p.height, p.width}
	for k, value := range p.values {
		turned.values[k%p.width*p.height+k/p.width] = value
	}
	return turned.rows()
}

// lines gives the rows and the columns.
func (p plane) lines() [][]float64 { return slices.Concat(p.rows(), p.columns()) }
