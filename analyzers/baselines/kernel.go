package baselines

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/modality-bias-eval/modbias/analyzers/detect"
	"github.com/modality-bias-eval/modbias/internal/linalg"
)

// KernelRows is the most that a Kernel should learn from, since the time grows with the cube of their number.
const KernelRows = 3000

// kernelPenalty is the counterpart of a support vector machine's usual C of 1.
const kernelPenalty = 1

// Kernel is a nonlinear detector: ridge regression with a Gaussian (RBF) kernel. It finds what an RBF support vector
// machine would, and unlike that can leave a group out without being fitted again.
type Kernel struct {
	rows    linalg.Matrix // of length 1
	gamma   float64
	weights linalg.Matrix // by class, and then by row
}

// FitKernel learns from embeddings of length 1. It also scores each of them, by class, as if its group had been left out.
// A score is above 0 where the class is likelier than usual.
func FitKernel(rows linalg.Matrix, class, group []int, classes int) (*Kernel, [][]float64, error) {
	n := rows.Rows
	k := &Kernel{rows: rows, gamma: 1 / max(variance(rows), 1e-6), weights: linalg.NewMatrix(classes, n)}
	gram := mat.NewSymDense(n, nil)
	similar := k.similarities(rows)
	for i := range n {
		for j, v := range similar.Row(i)[:i] {
			gram.SetSym(i, j, float64(v))
		}
		gram.SetSym(i, i, 1+kernelPenalty)
	}
	var factors mat.Cholesky
	var inverse mat.SymDense
	if !factors.Factorize(gram) || factors.InverseTo(&inverse) != nil {
		return nil, nil, errors.New("the embeddings hold values that are no numbers; encode into an empty feature store")
	}

	wanted := targets(class, classes)
	var weights mat.Dense
	weights.Mul(&inverse, wanted)
	scores := make([][]float64, n)
	// The errors that a group would have if it were left out follow from its block of the inverse (An, Liu and Venkatesh, 2007).
	for _, members := range detect.NewPartition(group).Members {
		var block mat.SymDense
		block.SubsetSym(&inverse, members)
		own := mat.NewDense(len(members), classes, nil)
		for at, i := range members {
			own.SetRow(at, weights.RawRowView(i))
		}
		var errs mat.Dense
		if err := errs.Solve(&block, own); err != nil {
			return nil, nil, err
		}
		for at, i := range members {
			for c := range classes {
				scores[i] = append(scores[i], wanted.At(i, c)-errs.At(at, c))
				k.weights.Row(c)[i] = float32(weights.At(i, c))
			}
		}
	}
	return k, scores, nil
}

// targets has a mean of 0 for each class, and a scale under which a rare class is named as readily as a common one.
func targets(class []int, classes int) *mat.Dense {
	shares := make([]float64, classes)
	for _, c := range class {
		shares[c] += 1 / float64(len(class))
	}
	all := mat.NewDense(len(class), classes, slices.Repeat([]float64{-1}, len(class)*classes))
	for i, c := range class {
		all.Set(i, c, 1/shares[c]-1)
	}
	return all
}

// variance is the rows' mean squared distance from their mean.
func variance(rows linalg.Matrix) float64 {
	mean := make([]float32, rows.Cols)
	for i := range rows.Rows {
		linalg.AddScaled(mean, 1/float32(rows.Rows), rows.Row(i))
	}
	return 1 - float64(linalg.Dot(mean, mean))
}

func (k *Kernel) similarities(rows linalg.Matrix) linalg.Matrix {
	all := linalg.Products(rows, k.rows)
	for i := range all.Rows {
		row := all.Row(i)
		for j, cosine := range row {
			row[j] = float32(math.Exp(-k.gamma * max(0, 2-2*float64(cosine))))
		}
	}
	return all
}

// Score scores rows of groups that it has not learned from, by row and then by class.
func (k *Kernel) Score(rows linalg.Matrix) linalg.Matrix {
	return linalg.Products(k.similarities(rows), k.weights)
}
