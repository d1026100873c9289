//go:build !amd64

package detect

func mulAddWide(_, _ []float32, _, _ int, _ []float32) (rows int) { return 0 }
