package traits

import (
	"image"
	"slices"
)

// markSide is the size at which pictures are laid over each other.
const markSide = 48

// markPlace says where a look's pictures have the same edges, as in "at the top left". What else they show differs
// from one to the next, and so cancels out. It is empty if there is no such place.
func markPlace(look, ordinary []measured) string {
	const leastStep, leastPixels = 8, 6
	var box image.Rectangle
	pixels := 0
	for y := 1; y < markSide; y++ {
		for x := 1; x < markSide; x++ {
			if commonStep(look, x, y) > leastStep+2*commonStep(ordinary, x, y) {
				box = box.Union(image.Rect(x-1, y-1, x+1, y+1))
				pixels++
			}
		}
	}
	switch {
	case pixels < leastPixels:
		return ""
	case min(box.Dx(), box.Dy()) > markSide/2:
		return "across or around the picture"
	}
	third := box.Min.Add(box.Max).Mul(3).Div(2 * markSide)
	return [3][3]string{
		{"at the top left", "at the top", "at the top right"},
		{"on the left", "in the middle", "on the right"},
		{"at the bottom left", "at the bottom", "at the bottom right"},
	}[third.Y][third.X]
}

// commonStep is the step in light that two thirds of the pictures make at a pixel, across or down, in one direction.
func commonStep(pictures []measured, x, y int) (largest float64) {
	steps := make([]float64, len(pictures))
	for _, from := range []image.Point{{x - 1, y}, {x, y - 1}} {
		for k, p := range pictures {
			steps[k] = p.tiny.at(x, y) - p.tiny.at(from.X, from.Y)
		}
		slices.Sort(steps)
		largest = max(largest, steps[len(steps)/3], -steps[len(steps)-1-len(steps)/3])
	}
	return largest
}
