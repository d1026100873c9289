package detect

import (
	"math"
	"slices"
)

// step is the unit of a MotifTable, in log odds. No motif's evidence exceeds the largest shift, so all fit in a byte.
const step = 1.0 / 24

// MotifTable is each motif's evidence, rounded to a byte, since refits need fifty of them for each class.
type MotifTable []int8

// Lacking gives the evidence of every motif without the given groups.
func (w *MotifWeights) Lacking(without []MotifGroup, class int) MotifTable {
	tallies := slices.Clone(w.Tallies)
	for _, group := range without {
		for _, c := range group.Counts {
			tallies[c.Motif].add(int(c.Class) == class, -group.share(c))
		}
	}
	table := make(MotifTable, len(tallies))
	known := map[Tally]int8{} // most motifs are rare, and so share their tally with many others
	for motif, tally := range tallies {
		evidence, found := known[tally]
		if !found {
			evidence = int8(math.Round(w.evidence(tally) / step))
			known[tally] = evidence
		}
		table[motif] = evidence
	}
	return table
}

// Score is as MotifWeights.Score.
func (t MotifTable) Score(motifs []int32) float64 {
	var most, least int8
	for _, motif := range motifs {
		most = max(most, t[motif])
		least = min(least, t[motif])
	}
	return step * float64(most+least)
}
