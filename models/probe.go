package models

import "math/rand/v2"

// ProbeCount is the number of images, and of captions.
const ProbeCount = len(probeCaptions)

var probeCaptions = [...]string{
	"Fog",
	"my dog found a stick twice his size and won't let go",
	"BREAKING: Officials say 3 bridges will close on Monday after the river rose 12 ft!",
	"An old photograph, colourised, of two women selling oranges outside a railway station in 1931. A boy on a bicycle " +
		"waits behind them, the clock shows half past nine, and a poster on the wall promises cheap tickets to the seaside " +
		"for anyone who is willing to travel before the end of the summer.",
}

// ProbeCaption is one of the captions, which run from one word to more than a model has room for.
func ProbeCaption(i int) string { return probeCaptions[i] }

// ProbeImage is side × side × 3 bytes of RGB: shaded discs of all sizes that hide each other, which gives the edges and
// flat areas of a photo. Later images are busier. Only integers are used, so it is the same on every machine.
func ProbeImage(i, side int) []uint8 {
	rng := rand.NewPCG(uint64(i), 0)
	below := func(n int) int { return int(rng.Uint64() % uint64(n)) }
	pixels := make([]uint8, 3*side*side)
	for disc := range 12 << (2 * i) {
		radius := 1 + 2*side/(1+disc/(1+i)+below(1+disc))
		cx, cy := below(side), below(side)
		grey := below(256)
		tilt := below(81) - 40
		grain := 1 + below(1+8*i)
		colour := [3]int{grey + below(101) - 50, grey + below(61) - 30, grey + below(101) - 50}
		for y := max(0, cy-radius); y < min(side, cy+radius); y++ {
			for x := max(0, cx-radius); x < min(side, cx+radius); x++ {
				if (x-cx)*(x-cx)+(y-cy)*(y-cy) > radius*radius {
					continue
				}
				shade := tilt*(x-cx+y-cy)/radius + below(grain)
				for c, level := range colour {
					pixels[3*(y*side+x)+c] = uint8(min(max(level+shade, 0), 255))
				}
			}
		}
	}
	return pixels
}
