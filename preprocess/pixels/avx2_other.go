//go:build !amd64

package pixels

func fromYCbCrAVX2([]uint8, [][]uint8) int          { return 0 }
func interpolateAVX2(_, _, _ []uint8, _ [2]int) int { return 0 }
func (raster) withWidthAVX2(raster, []taps) int     { return 0 }
func (raster) rowAVX2([]uint8, taps) int            { return 0 }
