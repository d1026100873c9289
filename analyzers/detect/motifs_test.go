package detect

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/modality-bias-eval/modbias/internal/testkit"
)

type motifCase struct {
	Class    []int
	Motifs   [][]int32
	Evidence []float64
}

// remember makes each row a group of the given number of copies.
func (c motifCase) remember(copies int) MotifCounts {
	ids := make([]int, len(c.Class))
	for i := range ids {
		ids[i] = i
	}
	return countMotifs(slices.Repeat(c.Motifs, copies), slices.Repeat(c.Class, copies), NewPartition(slices.Repeat(ids, copies)))
}

func TestEvidenceEqualsBayesRuleWithSciPy(t *testing.T) {
	c := testkit.ReadJSON[motifCase](t, "testdata", "motifs.json")
	for _, copies := range []int{1, 3} {
		w := fitMotifWeights(c.remember(copies), len(c.Evidence), 1)
		if !floats.EqualApprox(w.Evidence, c.Evidence, 1e-7) {
			t.Errorf("with %d copies of each row, the evidence is\n%v; want\n%v", copies, w.Evidence, c.Evidence)
		}
		want := c.Evidence[0] + c.Evidence[1]
		if got := w.Score([]int32{0, 1, 2, 3}, 1, nil); math.Abs(got-want) > 1e-7 {
			t.Errorf("a row with both cues scores %v; want %v", got, want)
		}
	}
}

func TestAMotifWithoutItsGroupsSaysNothing(t *testing.T) {
	c := testkit.ReadJSON[motifCase](t, "testdata", "motifs.json")
	memory := c.remember(3)
	w := fitMotifWeights(memory, len(c.Evidence), 1)
	var carriers []int
	for row, motifs := range c.Motifs {
		if slices.Contains(motifs, 0) {
			carriers = append(carriers, row)
		}
	}
	if got, want := w.Score([]int32{0}, 1, memory.Pick(carriers)), w.evidence(Tally{}); math.Abs(got-want) > 1e-9 {
		t.Errorf("it scores %v; want %v, as a motif that no row has", got, want)
	}
}
