package audit

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

const defaultSampleLimit = 1024

// profiler gathers measurements.
type profiler struct {
	seed  int64
	log   io.Writer
	data  *dataset.Set
	setup encode.Setup
	dir   string // for a store and a run that are thrown away

	costs Costs
	items [2][]features.Item // what the towers made of the sample
	alternatives
}

// measureCosts profiles a request. sample and traces are as in audit.ProfileOptions.
func measureCosts(ctx context.Context, r analysis, sample int, traces string) (_ *Costs, err error) {
	target, err := r.Encoding.Target()
	if err != nil {
		return nil, err
	}
	p := &profiler{seed: r.Seed, log: r.Log, alternatives: alternatives{map[bool]Cost{}, map[string][]Stage{}}}
	if p.dir, err = os.MkdirTemp("", "modbias-profile-"); err != nil {
		return nil, disk.Explain(os.TempDir(), err)
	}
	defer os.RemoveAll(p.dir)
	if traces != "" {
		stop, failure := trace(traces)
		if failure != nil {
			return nil, failure
		}
		defer func() { err = cmp.Or(err, stop()) }()
	}

	read, err := costOf(func() error {
		sets, err := readSets(ctx, r.Options, dataset.Pairs)
		p.data = sets.Data
		return err
	})
	if err != nil {
		return nil, err
	}
	p.costs = Costs{Model: r.Encoding.ModelName(), Device: target.Device(), Precision: target.Precision(), Cores: runtime.GOMAXPROCS(0)}
	p.costs.Rows = len(p.data.Samples)
	p.costs.Warnings = append([]string{}, p.data.Warnings()...)
	p.add(newStage("read", p.data.Rows(), p.data.Rows(), read))

	r.Encoding.Announce(target, r.Log)
	if p.setup, err = r.Encoding.Setup(ctx, target, r.Views.Needs(), r.Log); err != nil {
		return nil, err
	}
	if traces != "" {
		p.setup.Trace = filepath.Join(traces, "onnxruntime")
	}
	sample = cmp.Or(sample, min(defaultSampleLimit, 4*p.setup.Batch*len(target.Lanes())))
	if err := profileTower(ctx, p, features.Image, sample, p.setup.Pixels, (*models.Encoder).Images); err != nil {
		return nil, err
	}
	if err := profileTower(ctx, p, features.Text, sample, p.setup.Caption, (*models.Encoder).Texts); err != nil {
		return nil, err
	}
	if err := p.analyse(ctx, r); err != nil {
		return nil, err
	}
	p.costs.project(r.Views, p.alternatives)
	return &p.costs, nil
}

func costOf(work func() error) (Cost, error) {
	r, err := meter(work)
	return Cost{Seconds: r.Wall.Seconds(), CPUSeconds: r.CPU.Seconds(), PeakBytes: r.Peak}, err
}

// stage measures some of a stage's items. What several calls measure under one name adds up.
func (p *profiler) stage(name string, items, all int, work func() error) error {
	c, err := costOf(work)
	p.add(newStage(name, items, all, c))
	return err
}

func (p *profiler) add(s Stage) {
	at := slices.IndexFunc(p.costs.Stages, func(old Stage) bool { return old.Name == s.Name })
	if at < 0 {
		p.costs.Stages = append(p.costs.Stages, s)
		return
	}
	old := &p.costs.Stages[at]
	*old = Stage{s.Name, old.Items + s.Items, old.plus(1, s.Cost), old.AllItems + s.AllItems, old.Projected.plus(1, s.Projected)}
}
