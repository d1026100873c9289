package audit

import (
	"cmp"
	"image"
	"maps"
	"math"
	"math/cmplx"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/modality-bias-eval/modbias/audit/internal/picture"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// A look gets no invented name: asked to describe a quiet cue, the model is mostly wrong. So only what can be measured
// of its pictures is said, and the report shows them.

// measures lists what is measured of a picture, by the words for less and for more of it.
var measures = [...]struct{ less, more string }{
	colour:     {"less colour", "more colour"},
	hues:       {"nearly one hue", "more hues"},
	warmth:     {"cooler", "warmer"},
	brightness: {"darker", "brighter"},
	detail:     {"smoother", "more noise or fine detail"},
	pixelCount: {"fewer pixels", "more pixels"},
	fileSize:   {"smaller files", "larger files"},
}

const (
	colour = iota
	hues
	warmth
	brightness
	detail
	pixelCount
	fileSize
)

type measured [len(measures)]float64

const (
	// A look's pictures are compared with ordinary ones, this many of each.
	lookPictures, ordinaryPictures = 24, 72
	// A trait is named if a picture of the look has more of it than an ordinary one this often, or less.
	telling = 0.85
	// A word is named if it is in this share of the look's captions, and this many times rarer in ordinary ones.
	wordShare, wordLift = 0.3, 5
	// With fewer pictures than this on either side, chance alone would pass those tests.
	fewest = 6
)

// ordinaryRows is what ordinary samples are like.
type ordinaryRows struct {
	pictures []measured
	words    map[string]float64 // the share of captions that have each
}

func newBaseline(r *run.Run) ordinaryRows {
	const captions = 2000
	ordinary := picture.Ordinary(r, captions)
	return ordinaryRows{measureAll(ordinary[:min(len(ordinary), ordinaryPictures)]), wordShares(ordinary)}
}

// traitsOf says how a look's samples differ from ordinary ones.
func (b ordinaryRows) traitsOf(carriers []*run.Sample) (traits []string) {
	const captions = 200
	drawn := picture.Draw(carriers, captions)
	pictures := measureAll(drawn[:min(len(drawn), lookPictures)])
	if min(len(pictures), len(b.pictures)) < fewest {
		return nil
	}
	for k, words := range measures {
		above := shareAbove(pictures, b.pictures, k)
		if above >= telling {
			traits = append(traits, words.more)
		} else if above <= 1-telling {
			traits = append(traits, words.less)
		}
	}

	shares := wordShares(drawn)
	maps.DeleteFunc(shares, func(word string, share float64) bool { return share < max(wordShare, wordLift*b.words[word]) })
	if len(shares) > 0 {
		commonest := slices.MaxFunc(slices.Sorted(maps.Keys(shares)), func(a, b string) int { return cmp.Compare(shares[a], shares[b]) })
		traits = append(traits, "captions often say "+safe.Short(commonest))
	}
	return traits
}

// shareAbove is the share of all pairs in which the first picture has more of a measure. A tie counts half.
func shareAbove(first, second []measured, k int) float64 {
	sum := 0
	for _, a := range first {
		for _, b := range second {
			sum += 1 + cmp.Compare(a[k], b[k])
		}
	}
	return float64(sum) / float64(2*len(first)*len(second))
}

func wordShares(samples []*run.Sample) map[string]float64 {
	shares := map[string]float64{}
	for _, s := range samples {
		for _, word := range run.DistinctWords(s.Text) {
			shares[word] += 1 / float64(len(samples))
		}
	}
	return shares
}

// measureAll passes over a picture that has gone since it was encoded.
func measureAll(samples []*run.Sample) (all []measured) {
	for _, s := range samples {
		if img, bytes, err := picture.Open(s); err == nil {
			all = append(all, measureTraits(img, bytes))
		}
	}
	return all
}

// measureTraits looks at a picture at about the size at which a model sees it.
func measureTraits(img *image.NRGBA, bytes int) (m measured) {
	const side = 224
	small := imaging.Resize(img, side, side, imaging.Linear)
	light := func(at int) float64 {
		return float64(small.Pix[at]) + float64(small.Pix[at+1]) + float64(small.Pix[at+2])
	}
	var (
		steps    []float64  // between neighbours
		hue      complex128 // the sum of the pixels' colours, as arrows on the colour wheel
		strength float64    // the sum of their lengths
	)
	for at := 0; at < len(small.Pix); at += 4 {
		red, green, blue := float64(small.Pix[at]), float64(small.Pix[at+1]), float64(small.Pix[at+2])
		m[colour] += max(red, green, blue) - min(red, green, blue)
		arrow := complex(red-(green+blue)/2, (green-blue)*math.Sqrt(3)/2)
		hue += arrow
		strength += cmplx.Abs(arrow)
		m[warmth] += red - blue
		m[brightness] += light(at)
		if at%small.Stride > 0 {
			steps = append(steps, math.Abs(light(at)-light(at-4)))
		}
	}
	m[hues] = (strength - cmplx.Abs(hue)) / (strength + 1)
	// The median sees noise, which is everywhere, and not edges, which are few.
	slices.Sort(steps)
	m[detail] = steps[len(steps)/2]
	m[pixelCount] = float64(img.Rect.Dx() * img.Rect.Dy())
	m[fileSize] = float64(bytes)
	return m
}
