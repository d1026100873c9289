package audit

import (
	"cmp"
	"context"
	"io"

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
