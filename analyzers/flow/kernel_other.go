//go:build !amd64

package flow

func mulAddWide(_, _ []float32, _, _ int, _ []float32) (rows int) { return 0 }
