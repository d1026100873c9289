package audit

import (
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
)

// plus adds a multiple of another cost. Peaks do not add up.
func (c Cost) plus(times float64, other Cost) Cost {
	return Cost{
		max(0, c.Seconds+times*other.Seconds), max(0, c.CPUSeconds+times*other.CPUSeconds),
		max(0, c.Passes+times*other.Passes), max(0, c.FLOPs+times*other.FLOPs), max(c.PeakBytes, other.PeakBytes),
	}
}

func newStage(name string, items, all int, c Cost) Stage {
	return Stage{name, items, c, all, Cost{}.plus(float64(all)/float64(items), c)}
}

// fitKey is the same for sets of views whose fits cost the same: those that differ only in views that learn nothing.
func fitKey(set analyzers.ViewSet) string {
	learning := slices.DeleteFunc(slices.Clone(set), func(view *analyzers.View) bool { return view.Fit == nil })
	return strings.Join(learning.Names(), ",")
}

func without(set analyzers.ViewSet, view *analyzers.View) analyzers.ViewSet {
	return slices.DeleteFunc(slices.Clone(set), func(other *analyzers.View) bool { return other == view })
}

// alternatives holds the stages whose cost depends on the views.
type alternatives struct {
	loads map[bool]Cost      // by whether there are masked passes
	fits  map[string][]Stage // the fit and score stages, by fitKey
}

// total projects an analysis with some views.
func (c *Costs) total(set analyzers.ViewSet, other alternatives) (sum Cost) {
	if len(set) == 0 {
		return sum
	}
	var decoding, imagePasses float64
	masked := set.Needs().Masked
	sum = other.loads[masked]
	for _, s := range c.Stages {
		if slices.Contains([]string{"load", "fit", "score"}, s.Name) || strings.HasSuffix(s.Name, "masked") && !masked {
			continue
		}
		sum = sum.plus(1, s.Projected)
		if s.Name == "decode" {
			decoding = s.Projected.Seconds
		} else if strings.HasPrefix(s.Name, "image ") {
			imagePasses += s.Projected.Seconds
		}
	}
	if c.Device != "cpu" { // the cores decode while the GPU computes
		sum.Seconds -= min(decoding, imagePasses)
	}
	for _, s := range other.fits[fitKey(set)] {
		sum = sum.plus(1, s.Projected)
	}
	return sum
}

var stageOrder = []string{
	"read", "load", "decode", "tokenize", "image whole", "image masked", "text whole", "text masked", "basis", "store", "fit", "score", "write",
}

func (c *Costs) project(set analyzers.ViewSet, other alternatives) {
	slices.SortFunc(c.Stages, func(a, b Stage) int { return slices.Index(stageOrder, a.Name) - slices.Index(stageOrder, b.Name) })
	c.Projected = c.total(set, other)
	for _, view := range set {
		others := c.total(without(set, view), other)
		added := c.Projected.plus(-1, others)
		added.PeakBytes = max(0, c.Projected.PeakBytes-others.PeakBytes)
		c.Analyzers = append(c.Analyzers, AnalyzerCost{view.Name, c.total(analyzers.ViewSet{view}, other), added})
	}
	slowest := c.Stages[0]
	for _, s := range c.Stages {
		if s.Projected.Seconds > slowest.Projected.Seconds {
			slowest = s
		}
	}
	c.Bottleneck = slowest.Name
}
