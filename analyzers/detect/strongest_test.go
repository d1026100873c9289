package detect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestARowsStrongestMotifsAreAveraged(t *testing.T) {
	rng := rand.New(rand.NewPCG(0, 0))
	for _, count := range []int{0, 5, 300} {
		var motifs []int32
		var evidence []float64
		for motif := range int32(count) {
			motifs, evidence = append(motifs, motif), append(evidence, rng.NormFloat64()+0.5)
		}
		sorted := slices.Sorted(slices.Values(append(make([]float64, 2*pooledLooks), evidence...)))
		// Detectors that were saved without the field took the single strongest.
		for pooled, n := range map[int]int{0: 1, pooledLooks: pooledLooks} {
			w := MotifWeights{Pooled: pooled}
			want := (floats.Sum(sorted[:n]) + floats.Sum(sorted[len(sorted)-n:])) / float64(n)
			if got := w.strongest(motifs, func(motif int32) float64 { return evidence[motif] }); math.Abs(got-want) > 1e-12 {
				t.Errorf("%d of %d motifs give %v, want %v", n, count, got, want)
			}
		}
	}
}

func TestSmallDataPoolsFewerLooks(t *testing.T) {
	got := []int{pooledOf(Looks, 20), pooledOf(Topics, 240), pooledOf(Looks, 20_000), pooledOf(Phrases, 20_000)}
	if want := []int{1, 3, pooledLooks, 1}; !slices.Equal(got, want) {
		t.Errorf("%v are pooled, want %v", got, want)
	}
}
