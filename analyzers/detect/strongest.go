package detect

import "gonum.org/v1/gonum/floats"

// pooledLooks is the most of a row's looks that are averaged. A row has hundreds, and which one is the very strongest
// changes with the last digits of its features.
const pooledLooks = 24

// pooledOf is MotifWeights.Pooled. Each row starts looks, so small data has fewer, and a wide mean would dilute a cue.
func pooledOf(family Family, rows int) int {
	const rowsForEach = 80
	if family == Phrases { // a phrase is one motif, and the same in any precision
		return 1
	}
	return min(max(1, rows/rowsForEach), pooledLooks)
}

// strongest adds the mean of the strongest evidence for a class to that against it. What a row lacks counts as 0.
func (w *MotifWeights) strongest(motifs []int32, evidenceOf func(motif int32) float64) float64 {
	var room [2][pooledLooks]float64
	n := min(max(1, w.Pooled), pooledLooks)
	inFavour, against := room[0][:n], room[1][:n]
	for _, motif := range motifs {
		switch evidence := evidenceOf(motif); {
		case evidence > inFavour[0]:
			displace(inFavour, evidence)
		case -evidence > against[0]:
			displace(against, -evidence)
		}
	}
	return (floats.Sum(inFavour) - floats.Sum(against)) / float64(n)
}

// displace puts a value into an ascending list, in place of its smallest.
func displace(largest []float64, value float64) {
	at := 0
	for at+1 < len(largest) && largest[at+1] < value {
		largest[at] = largest[at+1]
		at++
	}
	largest[at] = value
}
