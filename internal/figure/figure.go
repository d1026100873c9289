// Package figure is the one place in which results are rounded, so that a figure reads the same wherever it stands.
package figure

import (
	"math"
	"strconv"
	"strings"
)

// Clean removes the noise that floating-point arithmetic leaves on a round number. 153 of 240 comes out as 63.75 or
// as 63.74999999999999, by the order of the steps, and those two would be shown as 63.8 and 63.7.
func Clean(v float64) float64 {
	round := math.Round(v*1e6) / 1e6
	if math.Abs(v-round) < 1e-10 {
		return round
	}
	return v
}

// Percent is a part of a whole, in percent. It is 0 if the whole is.
func Percent[T int | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return Clean(100 * float64(part) / float64(whole))
}

// Fixed writes a figure with the given number of decimals.
func Fixed(v float64, decimals int) string {
	text := strconv.FormatFloat(Clean(v), 'f', decimals, 64)
	if strings.Trim(text, "-0.") == "" { // what rounds to nothing has no sign
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// Tenths writes a percentage as tables show it.
func Tenths(percent float64) string { return Fixed(percent, 1) }

// Ends writes the ends of an interval of percentages. Ends that would round to one figure are rounded outward, since
// "100.0 to 100.0" claims a certainty that no sample gives.
func Ends(low, high float64) (from, to string) {
	if Tenths(low) == Tenths(high) {
		low = math.Floor(Clean(10*low)) / 10
		high = math.Ceil(Clean(10*high)) / 10
	}
	return Tenths(low), Tenths(high)
}

// Rough writes a percentage for a sentence: whole, unless that would turn "a few" into 0 or "nearly all" into 100.
func Rough(percent float64) string {
	const mostDecimals = 6
	percent = Clean(percent)
	decimals := 0
	for rest := min(percent, 100-percent); rest > 0 && rest < 1 && decimals < mostDecimals; rest *= 10 {
		decimals++
	}
	return Fixed(percent, decimals)
}

// Beside writes a figure with two decimals, or with as many as it takes not to read as a threshold that it is not.
// The threshold holds for both signs.
func Beside(v, threshold float64) string {
	const mostDecimals = 12
	size, decimals := math.Abs(v), 2
	for size != threshold && decimals < mostDecimals && Fixed(size, decimals) == Fixed(threshold, decimals) {
		decimals++
	}
	return Fixed(v, decimals)
}
