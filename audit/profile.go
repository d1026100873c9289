package audit

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// ProfileOptions says what to profile. Only Data is needed; the fields mean what they do in Options.
type ProfileOptions struct {
	Data     []string
	Reading  dataset.Options
	Encoding Encoding // its Features is not used
	Views    []string
	Seed     int64
	// Sample is how many images, and captions, go through the model. By default it is four batches for each core or GPU.
	Sample int
	// Traces, unless empty, is a folder for Go's pprof files and ONNX Runtime's traces. Tracing slows the passes.
	Traces string
	Log    io.Writer
}

// Costs is what Profile measured, and what follows from it for the whole data set.
type Costs struct {
	Model     string `json:"model"`
	Device    string `json:"device"`
	Precision string `json:"precision"`
	Cores     int    `json:"cores"`
	Rows      int    `json:"rows"`

	Stages     []Stage        `json:"stages"`
	Analyzers  []AnalyzerCost `json:"analyzers"`
	Bottleneck string         `json:"bottleneck"`      // the stage with the most projected time
	Limit      *Limit         `json:"limit,omitempty"` // only on a GPU
	Projected  Cost           `json:"projected"`       // of Analyze with an empty store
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

// Profile measures each stage of Analyze on a sample, one stage at a time, and projects the cost of the whole data
// set, and of each view. It keeps nothing.
func Profile(ctx context.Context, o ProfileOptions) (*Costs, error) {
	rule, chosen, err := Labelling{Views: o.Views}.newRule(analyzers.AllViews, o.Seed)
	if err := cmp.Or(checkLimit(o.Reading), err); err != nil {
		return nil, err
	}
	if o.Sample < 0 {
		return nil, fault.Usagef("--sample takes a number above 0")
	}
	request := analysis{Options: Options{Data: o.Data, Reading: o.Reading, Encoding: o.Encoding, Seed: o.Seed, Log: o.Log}, Rule: rule, Views: chosen}
	return measureCosts(ctx, request, o.Sample, o.Traces)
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
	c.Limit = c.limit()
}
