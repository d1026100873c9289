package pixels

import (
	"image"
	"math"
)

// fraction is the number of fractional bits in Pillow's weights. Pillow also rounds to 8 bits between the two
// directions. imaging resizes in floating point, and so is now and then a level away.
const fraction = 22

// taps are the weights that make one output sample from the input samples that start at first.
type taps struct {
	first   int
	weights []int32
}

// raster is an opaque image of four bytes a pixel, with no gap between rows.
type raster struct {
	pix           []uint8
	width, height int
}

// resize stretches an opaque image to width × height, and returns the square at its centre as RGB.
func resize(img *image.NRGBA, filter Filter, width, height, side int) []uint8 {
	r := raster{img.Pix, img.Rect.Dx(), img.Rect.Dy()}
	across := kernels[filter].taps(r.width, width, side)
	down := kernels[filter].taps(r.height, height, side)
	// The order shows in the rounding. This is Pillow 13's; earlier versions take the width first.
	if lost := r.height - height; lost > max(0, 2*(r.width-width)) {
		r = r.withHeight(down).withWidth(across)
	} else {
		r = r.withWidth(across).withHeight(down)
	}
	rgb := make([]uint8, 3*side*side)
	for i := range side * side {
		*(*[3]uint8)(rgb[3*i:]) = [3]uint8(r.pix[4*i:])
	}
	return rgb
}

func (r raster) withWidth(across []taps) raster {
	width := len(across)
	out := raster{make([]uint8, 4*width*r.height), width, r.height}
	for y := r.withWidthAVX2(out, across); y < r.height; y++ {
		src := r.pix[4*r.width*y:]
		dst := out.pix[4*width*y:]
		for x, t := range across {
			var red, green, blue int32
			pixels := src[4*t.first:]
			for i, w := range t.weights {
				p := (*[4]uint8)(pixels[4*i:])
				red, green, blue = red+w*int32(p[0]), green+w*int32(p[1]), blue+w*int32(p[2])
			}
			set(dst, x, level(red), level(green), level(blue))
		}
	}
	return out
}

func (r raster) withHeight(down []taps) raster {
	height := len(down)
	stride := 4 * r.width
	out := raster{make([]uint8, stride*height), r.width, height}
	spare := make([]int32, stride)
	for y, t := range down {
		dst := out.pix[y*stride:][:stride]
		done := r.rowAVX2(dst, t)
		sums := spare[done:]
		clear(sums)
		for i, w := range t.weights {
			for x, v := range r.pix[(t.first+i)*stride+done:][:len(sums)] {
				sums[x] += w * int32(v)
			}
		}
		for x, sum := range sums {
			dst[done+x] = level(sum)
		}
	}
	return out
}

func level(sum int32) uint8 { return clamp((sum + 1<<(fraction-1)) >> fraction) }

// taps resizes a line from one length to another, of which only the kept samples in the middle are wanted. It widens
// the kernel when it shrinks, so that every input sample counts.
func (k kernel) taps(from, to, kept int) []taps {
	scale := float64(from) / float64(to)
	stretch := max(scale, 1)
	reach := float64(k.radius * stretch)
	all := make([]taps, kept)
	var exact []float64
	for i := range all {
		// The conversions keep the compiler from fusing a multiplication and an addition, which rounds otherwise.
		centre := float64((float64(i+(to-kept)/2) + 0.5) * scale)
		first := max(int(centre-reach+0.5), 0)
		end := min(int(centre+reach+0.5), from)
		sum := 0.0
		exact = exact[:0]
		for at := first; at < end; at++ {
			distance := (float64(at) - centre + 0.5) * (1 / stretch)
			exact = append(exact, k.weight(distance))
			sum += exact[at-first]
		}
		all[i] = taps{first, make([]int32, len(exact))}
		for at, w := range exact {
			all[i].weights[at] = int32(math.Round(w / sum * (1 << fraction)))
		}
	}
	return all
}
