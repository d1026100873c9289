package breakdown

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// column parts the samples by one column's values.
type column struct {
	names []string // of the parts, in the order in which they are shown
	of    []int    // each sample's part
}

// fewNumbers is how many different numbers are still taken for codes, such as those of classes, and not for amounts.
const fewNumbers = 10

// arrange parts the samples by ranges if their cells are amounts, and else by each value.
func arrange(cells []string, o Options) column {
	numbers := parseNumbers(cells)
	if o.Quantiles == 0 || len(slices.Compact(present(numbers))) <= fewNumbers {
		return byValue(cells, o.Top)
	}
	return byQuantile(numbers, o.Quantiles)
}

// parseNumbers gives NaN for a cell that is missing, and nil if any other is no number.
func parseNumbers(cells []string) []float64 {
	numbers := make([]float64, len(cells))
	for i, cell := range cells {
		if table.Missing(cell) {
			numbers[i] = math.NaN()
			continue
		}
		number, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			return nil
		}
		numbers[i] = number
	}
	return numbers
}

// present sorts the numbers that are not missing.
func present(numbers []float64) []float64 {
	return slices.DeleteFunc(slices.Sorted(slices.Values(numbers)), math.IsNaN)
}

// byValue puts the commonest values first, or numbers in their own order.
func byValue(cells []string, top int) column {
	counts := map[string]int{}
	for _, cell := range cells {
		counts[cell]++
	}
	values := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	if top > 0 {
		values = values[:min(len(values), top)]
	}
	if numbers := parseNumbers(values); numbers != nil {
		amount := map[string]float64{}
		for k, value := range values {
			amount[value] = numbers[k]
		}
		slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(amount[a], amount[b]) })
	}

	place := map[string]int{}
	for k, value := range values {
		place[value] = k
	}
	c := column{names: append(values, "(all other values)")}
	for _, cell := range cells {
		k, shown := place[cell]
		if !shown {
			k = len(place)
		}
		c.of = append(c.of, k)
	}
	return c
}

// byQuantile cuts numbers into parts of about one size, each up to and including a quantile. Equal numbers stay
// together, so there may be fewer parts. Each is named by its least and greatest number, and the missing ones come last.
func byQuantile(numbers []float64, parts int) column {
	sorted := present(numbers)
	var (
		c        column
		greatest []float64 // in each part
	)
	start := 0
	for k := 1; k <= parts; k++ {
		edge := sorted[(len(sorted)-1)*k/parts]
		end := start
		for end < len(sorted) && sorted[end] <= edge {
			end++
		}
		if end > start {
			c.names = append(c.names, nameRange(sorted[start], edge))
			greatest = append(greatest, edge)
		}
		start = end
	}
	c.names = append(c.names, "")
	for _, number := range numbers {
		k, _ := slices.BinarySearch(greatest, number)
		if math.IsNaN(number) {
			k = len(greatest)
		}
		c.of = append(c.of, k)
	}
	return c
}

func nameRange(least, greatest float64) string {
	write := func(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
	if least == greatest {
		return write(least)
	}
	return write(least) + " to " + write(greatest)
}
