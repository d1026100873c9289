package audit

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/parallel"
	"github.com/modality-bias-eval/modbias/internal/progress"
	"github.com/modality-bias-eval/modbias/internal/seeded"
	"github.com/modality-bias-eval/modbias/models/encode"
	"github.com/modality-bias-eval/modbias/models/features"
	"github.com/modality-bias-eval/modbias/models/store"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/pixels"
)

// towerProfile measures the stages of one modality, whose prepared inputs have type T.
type towerProfile[T any] struct {
	*profiler
	modality features.Modality
	passes   encode.Passes[T]
	all      int // distinct inputs in the data set
	inputs   []T
	basis    *features.Basis
}

func profileTower[T any](ctx context.Context, p *profiler, m features.Modality, sample int,
	prepare func(encode.Input) (T, error), passes encode.Passes[T],
) error {
	t := towerProfile[T]{profiler: p, modality: m, passes: passes}
	if err := t.prepare(ctx, sample, prepare); err != nil {
		return err
	}
	_ = p.stage("basis", 1, 1, func() error {
		t.basis = p.setup.FixedBasis(m)
		return nil
	})
	progress.Note(p.log, "Timing the %s tower on %d inputs", m, len(t.inputs))
	// The masked passes follow from the whole one in the same run, so they cost what they add to it.
	whole, err := t.encode(ctx, false)
	if err != nil {
		return err
	}
	p.add(newStage(m.String()+" whole", len(t.inputs), t.all, whole))
	if p.setup.Masked {
		all, err := t.encode(ctx, true)
		if err != nil {
			return err
		}
		p.add(newStage(m.String()+" masked", len(t.inputs), t.all, all.plus(-1, whole)))
	}
	return t.store()
}

func (t *towerProfile[T]) prepare(ctx context.Context, sample int, prepare func(encode.Input) (T, error)) error {
	samples := make([]*dataset.Sample, len(t.data.Samples))
	for i := range samples {
		samples[i] = &t.data.Samples[i]
	}
	if t.modality == features.Text {
		if err := t.setup.SetWindows(ctx, samples); err != nil {
			return err
		}
	}
	distinct := encode.Distinct(samples, t.modality)
	t.all = len(distinct)
	drawn := seeded.Subset(t.seed, "profile", t.all, sample, func(i int) string { return fmt.Sprint(distinct[i].Sample.ID, " ", distinct[i].Part) })
	values, usable := make([]T, len(drawn)), make([]bool, len(drawn))
	err := t.stage([]string{"decode", "tokenize"}[t.modality], len(drawn), t.all, func() error {
		return parallel.For(ctx, len(drawn), func(i int) (err error) {
			values[i], err = prepare(distinct[drawn[i]])
			if _, faulty := errors.AsType[*pixels.Fault](err); faulty {
				return nil
			}
			usable[i] = true
			return err
		})
	})
	for i, value := range values {
		if usable[i] {
			t.inputs = append(t.inputs, value)
		}
	}
	if err == nil && t.inputs == nil {
		err = fmt.Errorf("none of the %d images that were drawn can be decoded; see why with modbias inspect", len(drawn))
	}
	return err
}

// encode times the passes on a tower that has been warmed.
func (t *towerProfile[T]) encode(ctx context.Context, masked bool) (c Cost, err error) {
	setup := t.setup
	setup.Masked = masked
	if setup.Trace != "" {
		setup.Trace += "-" + t.modality.String() + map[bool]string{false: "-whole", true: "-all"}[masked]
	}
	workers, err := setup.Start(ctx)
	if err != nil {
		return c, err
	}
	defer workers.Unload()
	load, err := costOf(func() error { return workers.Load(ctx, t.modality) })
	if err != nil {
		return c, err
	}
	t.loads[masked] = t.loads[masked].plus(1, load)
	if masked == t.setup.Masked {
		t.add(newStage("load", 1, 1, load))
	}
	feed := func(inputs []T, basis *features.Basis) (all []features.Item, err error) {
		all = make([]features.Item, len(inputs))
		return all, encode.Feed(ctx, workers, t.passes, basis, len(inputs), slices.All(inputs), func(numbers []int, items []features.Item) error {
			copy(all[numbers[0]:], items)
			return nil
		})
	}
	warming := 2 * len(setup.Target.Lanes())
	if setup.Target.Device() != "cpu" { // a GPU grows its memory, and picks its kernels, anew for each size of batch
		warming = len(t.inputs)
	}
	if _, err := feed(t.inputs[:min(len(t.inputs), warming)], t.basis); err != nil {
		return c, err
	}
	before := workers.Work()
	c, err = costOf(func() (err error) {
		t.items[t.modality], err = feed(t.inputs, t.basis)
		return err
	})
	after := workers.Work()
	c.Passes = float64(after.Passes - before.Passes)
	c.FLOPs = after.FLOPs - before.FLOPs
	return c, err
}

func (t *towerProfile[T]) store() error {
	dir, items := filepath.Join(t.dir, t.modality.String()), t.items[t.modality]
	s, err := t.setup.OpenStore(dir)
	if err != nil {
		return err
	}
	records, err := s.Records(t.modality, "profile")
	if err != nil {
		return err
	}
	defer records.Close()
	put := func(i int) error { return records.Put(store.CaptionHash(fmt.Sprint(i)), items[i]) }
	if err := put(0); err != nil { // this one makes the folder, which does not recur
		return err
	}
	before := disk.Size(dir)
	err = t.stage("store", len(items), t.all, func() (err error) {
		for i := 0; err == nil && i < len(items); i++ {
			err = put(i)
		}
		return err
	})
	t.costs.StoreBytes += (disk.Size(dir) - before) * int64(t.all) / int64(len(items))
	return err
}
