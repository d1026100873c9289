package detect

import "github.com/modality-bias-eval/modbias/internal/linalg"

// most is how many principal components are kept.
const most = 256

// Components are the directions in which centred rows vary most, the largest first. Rows that are all the same
// have none.
type Components struct {
	Axes linalg.Matrix // a row for each component
	// Scatter is the sum of the rows' squared coordinates on each component.
	Scatter []float64
}

// FitComponents finds the principal components of centred rows.
func FitComponents(x linalg.Matrix) (Components, error) {
	if x.Rows >= x.Cols {
		return eigenvectors(x)
	}
	// With fewer rows than columns, x × xᵀ is the smaller problem. Each of its eigenvectors says how to mix the
	// rows into an axis.
	columns := x.Transposed()
	mixtures, err := eigenvectors(columns)
	if err != nil {
		return Components{}, err
	}
	axes := linalg.Products(mixtures.Axes, columns)
	for k := range axes.Rows {
		linalg.Normalise(axes.Row(k))
	}
	return Components{Axes: axes, Scatter: mixtures.Scatter}, nil
}

// eigenvectors decomposes xᵀ × x. It drops the directions in which only rounding errors vary.
func eigenvectors(x linalg.Matrix) (Components, error) {
	values, vectors, err := linalg.TopEigen(linalg.Gram(x), min(most, x.Cols))
	if err != nil {
		return Components{}, err
	}
	noise := max(1e-7*values[0], 1e-9)
	kept := 0
	for kept < len(values) && values[kept] > noise {
		kept++
	}
	axes := linalg.NewMatrix(kept, x.Cols)
	for k := range kept {
		for j, v := range vectors.RawRowView(k) {
			axes.Row(k)[j] = float32(v)
		}
	}
	return Components{Axes: axes, Scatter: values[:kept]}, nil
}

// Project returns the coordinates of centred rows.
func (c Components) Project(x linalg.Matrix) linalg.Matrix {
	return linalg.Products(x, c.Axes)
}
