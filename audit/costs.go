package audit

import (
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
)

// Costs is what Profile measured, and what follows from it for the whole data set.
type Costs struct {
	Model     string `json:"model"`
	Device    string `json:"device"`
	Precision string `json:"precision"`
	Cores     int    `json:"cores"`
	Rows      int    `json:"rows"`

	Stages     []Stage        `json:"stages"`
	Analyzers  []AnalyzerCost `json:"analyzers"`
	Bottleneck string         `json:"bottleneck"` // the stage with the most projected time
	Projected  Cost           `json:"projected"`  // of Analyze with an empty store
	StoreBytes int64          `json:"store_bytes"`
	RunBytes   int64          `json:"run_bytes"`
	Warnings   []string       `json:"warnings"`
}

// Cost is time, work and memory. Passes and FLOPs are the model's alone. Memory is the host's, and is never projected.
type Cost struct {
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
	Passes     float64 `json:"passes"`
	FLOPs      float64 `json:"flops"`
	PeakBytes  int64   `json:"peak_bytes"`
}

// Stage is a step of the analysis: its cost for the items that were measured, and for all.
type Stage struct {
	Name  string `json:"name"`
	Items int    `json:"items"`
	Cost
	AllItems  int  `json:"all_items"`
	Projected Cost `json:"projected"`
}

// AnalyzerCost is a view's projected cost: as the only one, and on top of the other views that were profiled.
type AnalyzerCost struct {
	View  string `json:"view"`
	Alone Cost   `json:"alone"`
	Added Cost   `json:"added"`
}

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

// beyondBenefit names a set of views. Every view builds on the detectors that benefit fits, so that one is always there.
func beyondBenefit(views []string) string {
	return strings.Join(without(views, analyzers.Benefit), ",")
}

func without(views []string, view string) []string {
	return slices.DeleteFunc(slices.Clone(views), func(v string) bool { return v == view })
}

// alternatives holds the stages whose cost depends on the views.
type alternatives struct {
	loads map[bool]Cost      // by whether there are masked passes
	fits  map[string][]Stage // the fit and score stages, by beyondBenefit
}

// total projects an analysis with some views.
func (c *Costs) total(views []string, other alternatives) (sum Cost) {
	if len(views) == 0 {
		return sum
	}
	var decoding, imagePasses float64
	masked := slices.Contains(views, analyzers.Causal)
	sum = other.loads[masked]
	for _, s := range c.Stages {
		if slices.Contains([]string{"load", "fit", "score"}, s.Name) || strings.HasSuffix(s.Name, "masked") && !masked {
			continue
		}
		if sum = sum.plus(1, s.Projected); s.Name == "decode" {
			decoding = s.Projected.Seconds
		} else if strings.HasPrefix(s.Name, "image ") {
			imagePasses += s.Projected.Seconds
		}
	}
	if c.Device != "cpu" { // the cores decode while the GPU computes
		sum.Seconds -= min(decoding, imagePasses)
	}
	for _, s := range other.fits[beyondBenefit(views)] {
		sum = sum.plus(1, s.Projected)
	}
	return sum
}

var stageOrder = []string{
	"read", "load", "decode", "tokenize", "image whole", "image masked", "text whole", "text masked", "basis", "store", "fit", "score", "write",
}

func (c *Costs) project(views []string, other alternatives) {
	slices.SortFunc(c.Stages, func(a, b Stage) int { return slices.Index(stageOrder, a.Name) - slices.Index(stageOrder, b.Name) })
	c.Projected = c.total(views, other)
	for _, view := range views {
		others := c.total(without(views, view), other)
		added := c.Projected.plus(-1, others)
		added.PeakBytes = max(0, c.Projected.PeakBytes-others.PeakBytes)
		c.Analyzers = append(c.Analyzers, AnalyzerCost{view, c.total([]string{view}, other), added})
	}
	slowest := c.Stages[0]
	for _, s := range c.Stages {
		if s.Projected.Seconds > slowest.Projected.Seconds {
			slowest = s
		}
	}
	c.Bottleneck = slowest.Name
}
