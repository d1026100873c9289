// Package breakdown gives a finished run's results by the columns of its manifest.
package breakdown

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Options says how to part the samples.
type Options struct {
	// By names columns of the manifest, or "class". Several are crossed. A manifest's own column of that name is
	// "column class".
	By []string
	// Quantiles is the number of parts into which a column of many different numbers is cut. 0 cuts none.
	Quantiles int
	// Top, unless 0, is how many of a column's commonest values are shown apart. The others are pooled.
	Top int
	// Data names the run's manifest, or a folder that holds it, if it has moved away from the run.
	Data string
}

// Result is a table with a row for each value, or each combination of values, that some sample has.
type Result struct {
	By       []string `json:"by"`
	Rows     []Row    `json:"rows"`
	Warnings []string `json:"warnings"`
}

// Row is the result for the samples that have some values.
type Row struct {
	Values    []string       `json:"values"` // one for each of By
	Count     int            `json:"count"`
	Classes   map[string]int `json:"classes"`
	Shares    run.Shares     `json:"shares"`
	Detectors run.Detectors  `json:"detectors"`
}

// Table breaks a run down. It writes nothing, and reads the manifest only for columns that the run has not kept.
func Table(ctx context.Context, r *run.Run, o Options) (*Result, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	cells, err := readColumns(ctx, r, o)
	if err != nil {
		return nil, err
	}
	columns := make([]column, len(o.By))
	for k, name := range o.By {
		if name == byClass {
			columns[k] = byValue(cells[k], o.Top)
		} else {
			columns[k] = arrange(cells[k], o)
		}
	}

	result := &Result{By: o.By, Warnings: append([]string{}, run.Caveats(&r.Info)...)}
	for _, members := range cross(columns) {
		result.Rows = append(result.Rows, describe(r, columns, members))
	}
	result.warnOfTellers(r, columns)
	return result, nil
}

func (o Options) check() error {
	switch {
	case len(o.By) == 0 || slices.Contains(o.By, ""):
		return fault.Usagef("no column was named; give one of the manifest's, or class, with --by")
	case len(slices.Compact(slices.Sorted(slices.Values(o.By)))) < len(o.By):
		return fault.Usagef("--by names a column twice; name each once")
	case o.Quantiles < 0 || o.Quantiles == 1 || o.Quantiles > 100:
		return fault.Usagef("--quantiles takes a number from 2 to 100, or 0 to show each number apart")
	case o.Top < 0:
		return fault.Usagef("--top takes a number of values, or 0 for all")
	}
	return nil
}

// cross lists the samples of each combination of values, in the order of the first column and then of the next.
func cross(columns []column) (parts [][]int) {
	compare := func(a, b int) (order int) {
		for _, c := range columns {
			order = cmp.Or(order, c.of[a]-c.of[b])
		}
		return order
	}
	samples := make([]int, len(columns[0].of))
	for i := range samples {
		samples[i] = i
	}
	slices.SortStableFunc(samples, compare)
	start := 0
	for end := 1; end <= len(samples); end++ {
		if end == len(samples) || compare(samples[start], samples[end]) != 0 {
			parts = append(parts, samples[start:end])
			start = end
		}
	}
	return parts
}

func describe(r *run.Run, columns []column, members []int) Row {
	row := Row{Count: len(members), Classes: map[string]int{}}
	for _, c := range columns {
		row.Values = append(row.Values, c.names[c.of[members[0]]])
	}
	var samples []*run.Sample
	for _, i := range members {
		samples = append(samples, &r.Samples[i])
		row.Classes[r.Samples[i].Class]++
	}
	slice := run.SliceOf("", samples)
	row.Shares = slice.Shares
	row.Detectors = slice.Detectors
	return row
}

// warnOfTellers names each column that nearly determines the class or, if none does alone, their combination.
func (result *Result) warnOfTellers(r *run.Run, columns []column) {
	warned := false
	warn := func(name string, told telling) {
		if !told.nearlyAll() {
			return
		}
		warned = true
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s nearly determines the class: it alone names that of %s%% of the samples, where the commonest class has %s%%; "+
			"within one of its values, an accuracy is little more than that of one class", name, figure.Rough(told.accuracy), figure.Rough(told.majority)))
	}
	var names []string
	for k, name := range result.By {
		if name != byClass {
			names = append(names, safe.Short(name))
			warn(safe.Short(name), tell(r, cross(columns[k:k+1])))
		}
	}
	if !warned && len(names) > 1 && len(names) == len(columns) {
		warn("the crossing of "+strings.Join(names, " and "), tell(r, cross(columns)))
	}
}
