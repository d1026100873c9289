package features

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/modality-bias-eval/modbias/internal/linalg"
)

func TestTheFixedBasisIsOrthonormal(t *testing.T) {
	for _, hidden := range []int{1, 16, 63, 64, 65, 768} {
		b := FixedBasis(3, hidden)
		if b.Positions != 3 || b.Hidden != hidden || b.Width != Components || b.Items != 0 || !slices.Equal(b.Mean, make([]float32, 3*hidden)) {
			t.Fatalf("width %d: the basis has the wrong sizes, or a mean", hidden)
		}
		axes := mat.NewDense(hidden, Components, nil)
		axes.Apply(func(i, j int, _ float64) float64 { return float64(b.Axes[i*Components+j]) }, axes)
		var products mat.Dense
		if hidden >= Components {
			products.Mul(axes.T(), axes)
		} else {
			products.Mul(axes, axes.T())
		}
		n := min(hidden, Components)
		if !mat.EqualApprox(&products, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), 1e-6) {
			t.Errorf("width %d: the axes are not orthonormal", hidden)
		}
	}
}

// Stores on different machines must agree on the basis, and so must those of different releases.
func TestTheFixedBasisNeverChanges(t *testing.T) {
	for hidden, want := range map[int]string{32: "8b4766d6fc17037e", 768: "4d6e77b59e864538"} {
		sum := sha256.Sum256(linalg.AppendFloat32(nil, FixedBasis(1, hidden).Axes))
		if got := fmt.Sprintf("%x", sum[:8]); got != want {
			t.Errorf("width %d: the axes have the checksum %s, want %s", hidden, got, want)
		}
	}
}
