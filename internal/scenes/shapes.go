package scenes

import (
	"math"
	"slices"
)

// A shape is an outline, as corners that lie about within the unit circle. y points down.
type shape struct {
	name    string
	corners []point
}

type point struct{ x, y float64 }

var shapes = []shape{
	{"circle", around(90, func(int, float64) float64 { return 0.9 })},
	{"square", polygon(-0.8, -0.8, 0.8, -0.8, 0.8, 0.8, -0.8, 0.8)},
	{"triangle", around(3, func(int, float64) float64 { return 1.1 })},
	{"star", around(10, func(k int, _ float64) float64 { return 1.1 - 0.65*float64(k%2) })},
	{"heart", heart()},
	{"flower", around(120, func(_ int, angle float64) float64 { return 0.35 + 0.7*math.Abs(math.Cos(3*angle)) })},
	{"sun", around(32, func(k int, _ float64) float64 { return 1.05 - 0.4*float64(k%2) })},
	{"gear", around(48, func(k int, _ float64) float64 { return 1 - 0.25*float64(k/3%2) })},
	{"moon", moon()},
	{"arrow", polygon(-1, -0.3, 0.1, -0.3, 0.1, -0.8, 1, 0, 0.1, 0.8, 0.1, 0.3, -1, 0.3)},
	{"cross", polygon(-0.3, -1, 0.3, -1, 0.3, -0.3, 1, -0.3, 1, 0.3, 0.3, 0.3, 0.3, 1, -0.3, 1, -0.3, 0.3, -1, 0.3, -1, -0.3, -0.3, -0.3)},
	{"house", polygon(0, -1, 1, -0.1, 0.7, -0.1, 0.7, 0.9, 0.2, 0.9, 0.2, 0.3, -0.2, 0.3, -0.2, 0.9, -0.7, 0.9, -0.7, -0.1, -1, -0.1)},
	{"lightning bolt", polygon(0.4, -1.1, 0.1, -0.2, 0.7, -0.2, -0.4, 1.1, -0.1, 0.2, -0.7, 0.2)},
	{"fir tree", polygon(0, -1.1, 0.5, -0.3, 0.25, -0.3, 0.8, 0.6, 0.15, 0.6, 0.15, 1, -0.15, 1, -0.15, 0.6, -0.8, 0.6, -0.25, -0.3, -0.5, -0.3)},
	{"crown", polygon(-1, -0.6, -0.45, 0, 0, -0.8, 0.45, 0, 1, -0.6, 0.8, 0.7, -0.8, 0.7)},
	{"fish", polygon(-1.1, 0, -0.8, -0.35, -0.3, -0.5, 0.2, -0.35, 0.55, -0.1, 1.05, -0.5, 0.9, 0, 1.05, 0.5, 0.55, 0.1, 0.2, 0.35, -0.3, 0.5, -0.8, 0.35)},
	{"flag", polygon(-0.8, -1, -0.65, -1, 0.9, -0.5, -0.65, 0, -0.65, 1, -0.8, 1)},
	{"bottle", polygon(-0.13, -1.1, 0.13, -1.1, 0.15, -0.55, 0.4, -0.2, 0.4, 1.05, -0.4, 1.05, -0.4, -0.2, -0.15, -0.55)},
	{"shirt", polygon(-0.3, -0.8, 0, -0.6, 0.3, -0.8, 1, -0.4, 0.8, 0, 0.5, -0.15, 0.5, 0.9, -0.5, 0.9, -0.5, -0.15, -0.8, 0, -1, -0.4)},
	{"hourglass", polygon(-0.65, -1, 0.65, -1, 0.6, -0.7, 0.1, 0, 0.6, 0.7, 0.65, 1, -0.65, 1, -0.6, 0.7, -0.1, 0, -0.6, -0.7)},
}

// polygon takes each corner's x and then its y.
func polygon(coordinates ...float64) (corners []point) {
	for pair := range slices.Chunk(coordinates, 2) {
		corners = append(corners, point{pair[0], pair[1]})
	}
	return corners
}

// around puts n corners at even angles, clockwise from the top.
func around(n int, radius func(k int, angle float64) float64) (corners []point) {
	for k := range n {
		angle := 2 * math.Pi * float64(k) / float64(n)
		corners = append(corners, point{radius(k, angle) * math.Sin(angle), -radius(k, angle) * math.Cos(angle)})
	}
	return corners
}

func heart() (corners []point) {
	for k := range 90 {
		t := 2 * math.Pi * float64(k) / 90
		corners = append(corners, point{math.Pow(math.Sin(t), 3), (5*math.Cos(2*t) + 2*math.Cos(3*t) + math.Cos(4*t) - 13*math.Cos(t)) / 16})
	}
	return corners
}

// moon goes down a half circle, and back up a flatter arc.
func moon() (corners []point) {
	for k := range 60 {
		t := 2 * math.Pi * float64(k) / 60
		bulge := 1.1
		if k > 30 {
			bulge = 0.5
		}
		corners = append(corners, point{0.5 - bulge*math.Abs(math.Sin(t)), -math.Cos(t)})
	}
	return corners
}
