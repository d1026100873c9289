//go:build !amd64

package pixels

func fromYCbCrWide([]uint8, [][]uint8) int          { return 0 }
func interpolateWide(_, _, _ []uint8, _ [2]int) int { return 0 }
func (raster) withWidthWide(raster, []taps) int     { return 0 }
func (raster) rowWide([]uint8, taps) int            { return 0 }
