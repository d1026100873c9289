package copies

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/linalg"
	"github.com/modality-bias-eval/modbias/models/features"
)

// This file knows a changed picture by its patches. Lettering or a news bar takes the embeddings of two copies as far
// apart as those of two pictures on one topic, but only in copies do many patches correspond, each in its place.

const (
	// leastPatches make a copy. Of the most alike unrelated pictures, 99% have 10 or fewer, and a copy that is zoomed
	// to 70% has about 22.
	leastPatches = 14
	// leastInMiddle of them must lie in the middle of either picture, which a bar, a badge or a frame does not reach.
	leastInMiddle = 3
	// leastGist is the cosine that copies must have. Nearly all have over 0.55. The fit's pictures are compared from
	// templateGist on, since those that share a banner may have little else in common.
	leastGist, templateGist = 0.45, 0.3
	// Above sameGist, pictures are mostly one file saved again. Few of those are compared, or they would take all places.
	sameGist, sameCandidates = 0.9, 4
	// guesses is how many transforms are tried, each from two matches (RANSAC).
	guesses = 150
)

// Picture is what is kept of a picture to know its copies by.
type Picture struct {
	Gist    []float32 // the direction of its mean token, which changes less than its embedding does
	Patches []Sketch  // row by row: how each differs from that mean
}

var patchPlanes = sync.OnceValue(func() linalg.Matrix { return randomPlanes(features.Components) })

// NewPicture takes a picture's tokens, in a basis that was fitted on the data.
func NewPicture(vectors []float32) Picture {
	tokens := linalg.Matrix{Rows: len(vectors) / features.Components, Cols: features.Components, Data: slices.Clone(vectors)}
	mean := make([]float32, tokens.Cols)
	for t := range tokens.Rows {
		linalg.AddScaled(mean, 1/float32(tokens.Rows), tokens.Row(t))
	}
	for t := range tokens.Rows {
		linalg.AddScaled(tokens.Row(t), -1, mean)
	}
	linalg.Normalise(mean)
	return Picture{mean, sketch(tokens, patchPlanes())}
}

// Pictures holds those of the fit rows. It is plain data.
type Pictures struct {
	Families
	Gists   linalg.Matrix
	Patches [][]Sketch
}

var pictureTest = test{
	isWhole:  isWholePicture,
	isLikely: func(shared, _, _ int) bool { return shared >= leastPatches },
	isSure:   func(shared, _, _ int) bool { return shared >= leastPatches },
}

// isWholePicture asks for two fifths of the patches, and for more where they are few.
func isWholePicture(shared, patches, _ int) bool {
	return shared > max(2*patches/5, min(3*patches/4, 2*leastPatches))
}

// A neighbour is one of the Pictures, with the cosine of its gist to another's.
type neighbour struct {
	number int
	cosine float32
}

// neighbours gives, for each of some gists, the pictures that have a cosine of least or more. Many are quicker than one.
func (p *Pictures) neighbours(gists linalg.Matrix, least float32) [][]neighbour {
	const atATime = 256
	room := make([]float32, gists.Rows*atATime)
	found := make([][]neighbour, gists.Rows)
	for first := 0; first < p.Gists.Rows; first += atATime {
		cosines := linalg.ProductsInto(room, gists, p.Gists.Slice(first, first+atATime))
		for i := range found {
			for k, cosine := range cosines.Row(i) {
				if cosine >= least {
					found[i] = append(found[i], neighbour{first + k, cosine})
				}
			}
		}
	}
	return found
}

// overlapsOf compares one of the pictures with the others.
func (p *Pictures) overlapsOf(self int) []overlap {
	alike := p.neighbours(p.Gists.Slice(self, self+1), templateGist)[0]
	return p.overlaps(p.Patches[self], slices.DeleteFunc(alike, func(n neighbour) bool { return n.number == self }))
}

// overlaps compares a picture's patches with those of the most alike of its neighbours.
func (p *Pictures) overlaps(a []Sketch, neighbours []neighbour) (found []overlap) {
	slices.SortFunc(neighbours, func(m, n neighbour) int { return cmp.Or(cmp.Compare(n.cosine, m.cosine), m.number-n.number) })
	same := 0
	for same < len(neighbours) && neighbours[same].cosine > sameGist {
		same++
	}
	neighbours = slices.Delete(neighbours, min(same, sameCandidates), same)
	for _, other := range neighbours[:min(len(neighbours), candidates)] {
		o := overlap{other: other.number, size: len(a)}
		b := p.Patches[other.number]
		o.here, o.there = corresponding(a, b)
		atTheEdge := max(inMiddle(o.here, sideOf(a)), inMiddle(o.there, sideOf(b))) < leastInMiddle
		o.ruledOut = other.cosine < leastGist || atTheEdge && !isWholePicture(len(o.here), len(a), len(b))
		for k := 0; k < len(o.here) && len(o.here) >= leastPatches; k++ {
			apart := a[o.here[k]].apart(&b[o.there[k]])
			o.vague = append(o.vague, recurs(a, int(o.here[k]), apart) || recurs(b, int(o.there[k]), apart))
		}
		found = append(found, o)
	}
	return found
}

// recurs tells whether a picture has, away from a patch, another that is within some bits of it. Logos on plain grounds
// correspond in many patches, but only in such.
func recurs(patches []Sketch, patch, within int) bool {
	const around = 2 // patches
	side := sideOf(patches)
	for other := range patches {
		if patches[other].apart(&patches[patch]) > within {
			continue
		}
		if across, down := other%side-patch%side, other/side-patch/side; max(across, -across, down, -down) > around {
			return true
		}
	}
	return false
}

// inMiddle counts the patches that lie in the middle half of both axes.
func inMiddle(patches []int16, side int) (count int) {
	inside := func(at int) bool { return 4*at+2 > side && 4*at+2 < 3*side }
	for _, patch := range patches {
		if inside(int(patch)%side) && inside(int(patch)/side) {
			count++
		}
	}
	return count
}

func sideOf(patches []Sketch) int { return int(math.Round(math.Sqrt(float64(len(patches))))) }

// corresponding lists the patches of two pictures that are each other's best match, and that agree on one shift, zoom
// and slight turn, with or without a mirror.
func corresponding(a, b []Sketch) (here, there []int16) {
	from, to := mutual(a, b)
	side := int16(sideOf(a))
	// As complex numbers, places are moved, zoomed and turned by one multiplication and one addition.
	places := func(patches []int16, across float64) (all []complex128) {
		for _, patch := range patches {
			all = append(all, complex(across*float64(patch%side), float64(patch/side)))
		}
		return all
	}
	best := agreeing(places(from, 1), places(to, 1), float64(side))
	if mirrored := agreeing(places(from, 1), places(to, -1), float64(side)); len(mirrored) > len(best) {
		best = mirrored
	}
	for _, k := range best {
		here, there = append(here, from[k]), append(there, to[k])
	}
	return here, there
}

// mutual pairs the patches that are each other's nearest.
func mutual(a, b []Sketch) (from, to []int16) {
	// A distance and a patch's number share one integer, so that one min finds both.
	const numberBits = 16
	nearestInA := slices.Repeat([]int{math.MaxInt}, len(b))
	nearestInB := make([]int16, len(a))
	for i := range a {
		nearest := math.MaxInt
		for j := range b {
			apart := a[i].apart(&b[j]) << numberBits
			nearest = min(nearest, apart|j)
			nearestInA[j] = min(nearestInA[j], apart|i)
		}
		nearestInB[i] = int16(nearest)
	}
	for i, j := range nearestInB {
		if int16(nearestInA[j]) == int16(i) {
			from, to = append(from, int16(i)), append(to, j)
		}
	}
	return from, to
}

// agreeing finds the most matches that one transform takes from their places in p to those in q.
func agreeing(p, q []complex128, side float64) (best []int) {
	const leastZoom, mostZoom, mostTurn = 0.45, 2.2, 0.4
	reach := min(1.05, side/6) // a patch's width, unless there are very few
	rng := rand.New(rand.NewPCG(1, 1))
	var agree []int
	for range guesses {
		u, v := rng.IntN(len(p)), rng.IntN(len(p))
		if cmplx.Abs(p[u]-p[v]) <= side/5 { // too close to tell a zoom by
			continue
		}
		factor := (q[u] - q[v]) / (p[u] - p[v])
		if zoom, turn := cmplx.Polar(factor); zoom < leastZoom || zoom > mostZoom || math.Abs(turn) > mostTurn {
			continue
		}
		agree = agree[:0]
		for k := range p {
			off := factor*(p[k]-p[u]) + q[u] - q[k]
			if real(off)*real(off)+imag(off)*imag(off) < reach*reach {
				agree = append(agree, k)
			}
		}
		if len(agree) > len(best) {
			best, agree = agree, best
		}
	}
	return best
}
