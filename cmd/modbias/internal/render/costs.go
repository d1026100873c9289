package render

import (
	"fmt"
	"io"
	"strconv"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// Costs shows a profile.
func Costs(w io.Writer, c *audit.Costs) {
	fmt.Fprintf(w, "%s on %s in %s, with %d cores\n", safe.Line(c.Model), c.Device, c.Precision, c.Cores)
	stages := grid{{"Stage, as measured", "items", "wall", "CPU", "passes", "GFLOP", "peak MiB", "all items", "projected"}}
	for _, s := range c.Stages {
		stages.add(append(cost(s.Cost, s.Name, strconv.Itoa(s.Items)), strconv.Itoa(s.AllItems), duration(s.Projected.Seconds))...)
	}
	stages.text(w)

	views := grid{{"Analyzer, projected", "wall", "CPU", "passes", "GFLOP", "peak MiB"}}
	for _, a := range c.Analyzers {
		views.add(cost(a.Alone, a.View+" alone")...)
	}
	for _, a := range c.Analyzers {
		views.add(cost(a.Added, a.View+" adds")...)
	}
	views.add(cost(c.Projected, "together")...)
	views.text(w)
	fmt.Fprintf(w, "\nThe bottleneck is the stage %q.\nAll %d rows would take about %s, with %s of features and a run folder of %s.\n",
		c.Bottleneck, c.Rows, duration(c.Projected.Seconds), size(c.StoreBytes), size(c.RunBytes))
	if c.Limit != nil {
		limit(w, c.Limit)
	}
}

func limit(w io.Writer, l *audit.Limit) {
	decoding, gpu := duration(l.DecodingSeconds), duration(l.GPUSeconds)
	if l.Side == "gpu" {
		fmt.Fprintf(w, "The GPU limits encoding: it takes %s, and decoding %s.\n", gpu, decoding)
		return
	}
	fmt.Fprintf(w, "Decoding limits encoding: it takes %s, and the GPU %s. About %d cores would keep up, as would smaller images.\n", decoding, gpu, l.Cores)
}

func cost(c audit.Cost, cells ...string) []string {
	passes, flops := "-", "-"
	if c.Passes > 0 {
		passes, flops = fmt.Sprintf("%.0f", c.Passes), fmt.Sprintf("%.0f", c.FLOPs/1e9)
	}
	return append(cells, duration(c.Seconds), duration(c.CPUSeconds), passes, flops, strconv.FormatInt(c.PeakBytes>>20, 10))
}

func duration(seconds float64) string {
	switch {
	case seconds >= 2*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	case seconds >= 120:
		return fmt.Sprintf("%.1f min", seconds/60)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

func size(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}
