package audit

import (
	"context"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/modality-bias-eval/modbias/audit/internal/learn"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/report"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// runFolder is a folder that a run may be saved to.
type runFolder struct {
	dir       string
	overwrite bool
	previous  *run.Info // the finished run that was there when the job began, if any
}

// reserveFolder checks a run folder before any work is done for it. inputs are the paths that the job reads.
func reserveFolder(dir string, overwrite bool, inputs ...string) (runFolder, error) {
	previous, err := run.Existing(dir, overwrite)
	if err == nil {
		err = output.CheckRunFolder(dir, inputs...)
	}
	return runFolder{dir, overwrite, previous}, err
}

// Allows refuses to replace the folder's finished run by one that could give other results.
func (d runFolder) Allows(next *run.Info) error {
	changed := differences(d.previous, next)
	if d.overwrite || changed == "" {
		return nil
	}
	return fault.Errorf(output.ErrExists, "%s holds a finished run that differs in its %s; name another folder with -o, or pass --overwrite", d.dir, changed)
}

// holdsEarlierMethod tells whether the folder holds the same analysis by an earlier method. Its numbers may have been published, so
// it stays until the user asks for new ones.
func (d runFolder) holdsEarlierMethod(next *run.Info, asked Encoding) bool {
	if d.overwrite || d.previous == nil || d.previous.Method >= next.Method {
		return false
	}
	alike := *next
	alike.Method = d.previous.Method
	// Each method has its own defaults.
	if asked.Model == "" && next.Settings.Predictions == "" {
		alike.Model = d.previous.Model
	}
	if asked.AnyPrecision() && next.Settings.Predictions == "" {
		alike.Precision = d.previous.Precision
	}
	alike.Features.Version = d.previous.Features.Version
	alike.Features.Unspaced = d.previous.Features.Unspaced // the earlier method split no captions but at spaces
	return differences(d.previous, &alike) == ""
}

// HasOlderFormat tells whether the folder holds a run of an earlier format, which the user has not asked to replace.
func (d runFolder) HasOlderFormat() bool {
	return !d.overwrite && d.previous != nil && d.previous.Format < run.Format
}

// openEarlier opens the run that holdsEarlierMethod has found, and says that it is not new.
func (d runFolder) openEarlier() (*run.Run, error) {
	r, err := run.Open(d.dir)
	if err != nil {
		return nil, err
	}
	r.Summary.Warnings = slices.Concat(r.Summary.Warnings, run.Caveats(&r.Info), []string{d.earlierNotice()})
	return r, nil
}

// earlierNotice is what the user is told of such a run.
func (d runFolder) earlierNotice() string {
	return fmt.Sprintf("%s was made by method %d and is left as it is; a newer method exists, which finds more cues and copies: to use it, name another folder with -o, or pass --overwrite",
		d.dir, max(1, d.previous.Method))
}

// Save labels a run's samples by its rule, sums them up, and writes it.
func (d runFolder) Save(ctx context.Context, r *run.Run) (*run.Run, error) {
	if err := d.checkBreakdowns(r); err != nil {
		return nil, err
	}
	r.Dir = d.dir
	r.Info.Version = Version()
	r.Info.Created = time.Now().UTC().Truncate(time.Second)
	inRefit, err := learn.Label(r)
	if err != nil {
		return nil, err
	}
	run.Summarize(r)
	if err := run.UpdateStability(r, inRefit); err != nil {
		return nil, err
	}
	page := func(w io.Writer) error { return report.Write(ctx, w, r) }
	if err := r.Save(page, func() error { return d.stillAllows(&r.Info) }); err != nil {
		return nil, err
	}
	return r, nil
}

// checkBreakdowns compares the values of the --by columns, which run.json does not cover.
func (d runFolder) checkBreakdowns(next *run.Run) error {
	if d.overwrite || d.previous == nil || len(next.Info.Settings.Reading.By) == 0 {
		return nil
	}
	old, err := run.Open(d.dir)
	if err != nil || slices.EqualFunc(old.Samples, next.Samples, func(a, b run.Sample) bool { return maps.Equal(a.By, b.By) }) {
		return nil //nolint:nilerr // the same analysis may replace a run whose state is damaged
	}
	return fault.Errorf(output.ErrExists, "%s holds a finished run that differs in the values of its --by columns; name another folder with -o, or pass --overwrite", d.dir)
}

// stillAllows looks again, since another job may have saved a run to the folder meanwhile. --overwrite was leave to
// replace the run that the user knew of, and not that one.
func (d runFolder) stillAllows(next *run.Info) error {
	present, err := run.Existing(d.dir, d.overwrite)
	if err != nil {
		return err
	}
	changed := differences(present, next)
	if changed == "" {
		return nil
	}
	if d.previous != nil && differences(d.previous, present) == "" {
		return d.Allows(next)
	}
	return fault.Errorf(output.ErrExists, "another job has just saved a finished run to %s that differs in its %s; name another folder with -o, or run this again with --overwrite",
		d.dir, changed)
}

// Version names this build of modbias: its module version, which for a clone holds the commit.
func Version() string {
	const module = "github.com/modality-bias-eval/modbias"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}

// differences names what could make two runs' results differ. It is empty if nothing does, or if was is nil.
func differences(was, next *run.Info) string {
	if was == nil {
		return ""
	}
	var changed []string
	note := func(name string, differs bool) {
		if differs {
			changed = append(changed, name)
		}
	}
	a, b := &was.Settings, &next.Settings
	note("data", !sameData(was, next))
	note("model", was.Model.Hash != next.Model.Hash)
	note("precision", was.Precision != next.Precision)
	note("feature encoding", was.Features.Version != next.Features.Version)
	note("detectors", a.DetectorsHash != b.DetectorsHash)
	note("masking", was.Features.Masking != next.Features.Masking)
	note("rule", a.Name != b.Name)
	note("views", !slices.Equal(a.Views, b.Views))
	note("vote", a.Vote != b.Vote)
	note("thresholds", a.Epsilon != b.Epsilon || !maps.Equal(a.Thresholds, b.Thresholds))
	note("weights", !maps.Equal(a.Weights, b.Weights))
	note("flow aggregation", a.Aggregation != b.Aggregation)
	note("seed", a.Seed != b.Seed || a.Rule.Seed != b.Rule.Seed)
	note("sample", a.Sample != b.Sample)
	note("breakdowns", !slices.Equal(a.Reading.By, b.Reading.By))
	// These follow from the others where those differ, and would only blur the message.
	if changed == nil {
		note("method", was.Method != next.Method)
	}
	if changed == nil {
		note("splitting of captions without spaces", was.Features.Unspaced != next.Features.Unspaced)
		note("use of texture", was.Features.Untextured != next.Features.Untextured)
		note("token basis, which comes from the --features store", otherBases(was.Features, next.Features))
		note("learned rule", was.Learned != nil && (next.Learned == nil || was.Learned.Hash != next.Learned.Hash))
		note("tuning on gold", was.Tuning != nil && (next.Tuning == nil || !slices.Equal(was.Tuning.IDs, next.Tuning.IDs)))
	}
	return strings.Join(changed, ", ")
}

// otherBases passes over a basis that the store does not have.
func otherBases(was, next run.Features) bool {
	differs := func(a, b string) bool { return b != "" && a != b }
	return differs(was.ImageBasis, next.ImageBasis) || differs(was.TextBasis, next.TextBasis)
}

// sameData goes by the input hash. A check of large data has none, and goes by the manifests and how they are read.
func sameData(was, next *run.Info) bool {
	if next.InputHash != "" {
		return was.InputHash == next.InputHash
	}
	same := func(a, b dataset.Source) bool {
		return a.Hash == b.Hash && a.Class == b.Class && maps.Equal(a.Columns, b.Columns)
	}
	a, b := was.Settings.Reading, next.Settings.Reading
	return slices.EqualFunc(was.Sources, next.Sources, same) && slices.EqualFunc(was.Train, next.Train, same) &&
		a.Limit == b.Limit && a.Encoding == b.Encoding && slices.Equal(a.Classes, b.Classes)
}
