package detect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// This file weighs yes-or-no traits of rows, such as a look or a phrase, as evidence for a class.
//
// Among thousands of motifs, some lean to one class by chance. So they are weighed by empirical Bayes: the prior
// over their effects is fitted to all of them together, and where none stands out, none is believed.

// shifts are the effects that a motif may have, in log odds. The first is that of a motif which is no cue.
var shifts = [...]float64{0, -5, -3, -1.5, 1.5, 3, 5}

// byShift has a value for each of the shifts.
type byShift = [len(shifts)]float64

// Tally counts the rows that have a motif, inside the class in question and outside it. A group counts as one row.
type Tally struct {
	In, Out float64
}

// MotifWeights is one problem's view of a family of motifs. It is plain data.
type MotifWeights struct {
	Base     float64 // the log odds of the class
	Chance   byShift // of the class, for a row with a motif of each effect
	LogIn    byShift // the logarithm of Chance,
	LogOut   byShift // and that of 1 − Chance
	LogPrior byShift
	Tallies  []Tally   // by motif
	Evidence []float64 // by motif: what it adds to the log odds of a row that has no copy among the fit rows
	// Pooled is how many of a row's motifs make its score, on each side. 0 stands for 1.
	Pooled int
}

// fitMotifWeights weighs count motifs for one class against the others.
func fitMotifWeights(memory MotifCounts, count, class int) MotifWeights {
	w := MotifWeights{Tallies: make([]Tally, count), Evidence: make([]float64, count)}
	var all Tally
	for _, group := range memory {
		group.addRows(&all, class)
		for _, c := range group.Counts {
			w.Tallies[c.Motif].add(int(c.Class) == class, group.share(c))
		}
	}

	rate := min(max(all.In/(all.In+all.Out), 1e-9), 1-1e-9) // a class may have no fit row, or all
	w.Base = logit(rate)
	for k, shift := range shifts {
		w.Chance[k] = 1 / (1 + math.Exp(-w.Base-shift))
		w.LogIn[k] = math.Log(w.Chance[k])
		w.LogOut[k] = math.Log1p(-w.Chance[k])
	}
	w.LogPrior = w.fitPrior()
	for motif, tally := range w.Tallies {
		w.Evidence[motif] = w.evidence(tally)
	}
	return w
}

func (t *Tally) add(in bool, weight float64) {
	if in {
		t.In += weight
	} else {
		t.Out += weight
	}
}

// fitPrior learns how common each effect is, by expectation-maximisation. It adds twenty imagined motifs that are
// no cue, so that a handful of real ones cannot make cues seem common.
func (w *MotifWeights) fitPrior() (logPrior byShift) {
	tallies, motifs := distinctMotifs(w.Tallies)
	likelihoods := make([]byShift, len(tallies))
	for i, tally := range tallies {
		likelihoods[i] = w.posterior(tally, byShift{})
	}
	prior := noCueAnd(0.99, 0.01/6)
	for range 50 {
		counts := noCueAnd(20, 0.02)
		for i, likelihood := range likelihoods {
			scale := motifs[i] / floats.Dot(likelihood[:], prior[:])
			for k := range counts {
				counts[k] += prior[k] * likelihood[k] * scale
			}
		}
		floats.ScaleTo(prior[:], 1/floats.Sum(counts[:]), counts[:])
	}
	for k, p := range prior {
		logPrior[k] = math.Log(p)
	}
	return logPrior
}

// distinctMotifs lists each tally once, and counts the motifs that have it.
func distinctMotifs(all []Tally) (tallies []Tally, motifs []float64) {
	place := map[Tally]int{}
	for _, tally := range all {
		if _, seen := place[tally]; !seen {
			place[tally] = len(tallies)
			tallies, motifs = append(tallies, tally), append(motifs, 0)
		}
		motifs[place[tally]]++
	}
	return tallies, motifs
}

func noCueAnd(noCue, eachOther float64) (values byShift) {
	for k := range values {
		values[k] = eachOther
	}
	values[0] = noCue
	return values
}

// posterior is in proportion to the probability of each effect. Its largest value is 1.
func (w *MotifWeights) posterior(t Tally, logPrior byShift) (p byShift) {
	peak := math.Inf(-1)
	for k := range p {
		p[k] = logPrior[k] + t.In*w.LogIn[k] + t.Out*w.LogOut[k]
		peak = max(peak, p[k])
	}
	for k := range p {
		p[k] = math.Exp(p[k] - peak)
	}
	return p
}

// evidence is how far a motif with this tally moves the log odds of one more row.
func (w *MotifWeights) evidence(t Tally) float64 {
	var chance, total float64
	for k, p := range w.posterior(t, w.LogPrior) {
		chance += p * w.Chance[k]
		total += p
	}
	return logit(chance/total) - w.Base
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

// Score is a row's strongest evidence for the class plus its strongest against, in log odds. Motifs overlap, so
// adding them all would count one cue many times. The given groups are taken out of every tally first.
func (w *MotifWeights) Score(motifs []int32, class int, without []MotifGroup) float64 {
	return w.strongest(motifs, func(motif int32) float64 { return w.Without(motif, class, without) })
}

// Without is a motif's evidence once the given groups are taken out of its tally.
func (w *MotifWeights) Without(motif int32, class int, without []MotifGroup) float64 {
	tally := w.Tallies[motif]
	for _, group := range without {
		for _, c := range group.countsOf(motif) {
			tally.add(int(c.Class) == class, -group.share(c))
		}
	}
	if tally == w.Tallies[motif] {
		return w.Evidence[motif]
	}
	return w.evidence(tally)
}

// ScoreFitRows is Score for each fit row without its own group. motifs gives a row's motifs.
func (w *MotifWeights) ScoreFitRows(memory MotifCounts, partition Partition, class int, motifs func(row int) []int32) []float64 {
	// A motif's rows are mostly groups of their own, and each of those takes the same from its tally.
	lessOne := make([][2]float64, len(w.Tallies))
	for motif, t := range w.Tallies {
		lessOne[motif] = [2]float64{w.evidence(Tally{t.In - 1, t.Out}), w.evidence(Tally{t.In, t.Out - 1})}
	}
	scores := make([]float64, len(partition.Of))
	for row, group := range partition.Of {
		own := memory[group : group+1]
		switch classes := own[0].Classes; {
		case len(classes) > 1:
			scores[row] = w.Score(motifs(row), class, own)
		case classes[0] == class:
			scores[row] = w.strongest(motifs(row), func(motif int32) float64 { return lessOne[motif][0] })
		default:
			scores[row] = w.strongest(motifs(row), func(motif int32) float64 { return lessOne[motif][1] })
		}
	}
	return scores
}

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

// ScoreBy is Score with a table's evidence.
func (w *MotifWeights) ScoreBy(t MotifTable, motifs []int32) float64 {
	return step * w.strongest(motifs, func(motif int32) float64 { return float64(t[motif]) })
}
