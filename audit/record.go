package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/summary"
	"github.com/modality-bias-eval/modbias/audit/report"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

// record puts the planned rows, with the scores of those that are labelled, into the run.
func (a *analysis) record(scores []analyzers.Scores) {
	r, p := a.run, a.plan
	r.Samples = make([]run.Sample, len(p.Label))
	for i, row := range p.Label {
		s := p.Samples[row]
		r.Samples[i] = run.Sample{
			ID: s.ID, Class: s.Class, Group: p.Rows[row].Group, Scores: scores[i],
			Text: s.Text, Image: absolute(s.Image.Path), Source: s.Source, Line: s.Line, Row: s.Row, By: named(a.Reading.By, s.By),
		}
		if a.Predictions == "" {
			r.Samples[i].Folds, r.Samples[i].ImageHash = p.Rows[row].Folds[:], hex.EncodeToString(s.Image.Hash[:])
		}
		if label, forced := p.Forced[row]; forced {
			r.Samples[i].Bias, r.Samples[i].Kind = label, analyzers.Repeat
		}
	}
	r.Info.Classes, r.Info.Sources, r.Skipped = p.Classes, anchored(a.data.Sources), a.data.Skipped
	r.Info.Settings.Reading.Images = absolute(a.Reading.Images)
	for _, c := range analyzers.Columns() {
		if c.View == "" || slices.Contains(r.Info.Settings.Views, c.View) {
			r.Info.Scores = append(r.Info.Scores, c.Name)
		}
	}

	s := &r.Summary
	s.Rows, s.Fitted, s.Groups, s.Repeats, s.Overlap = a.data.Rows(), len(p.Fit), p.Groups, p.Repeats(), p.Overlap()
	s.Skipped, s.SkippedByClass = a.data.SkipCounts()
	s.Warnings = append([]string{}, a.data.Warnings()...)
	if a.train != nil {
		r.Info.Train = anchored(a.train.Sources)
		for _, skip := range a.train.Skipped {
			skip.Source += len(r.Info.Sources)
			r.Skipped = append(r.Skipped, skip)
		}
		for _, warning := range a.train.Warnings() {
			a.warn("in the training data, " + warning)
		}
	}
}

func named(columns, values []string) map[string]string {
	if len(columns) == 0 {
		return nil
	}
	byColumn := make(map[string]string, len(columns))
	for i, column := range columns {
		byColumn[column] = values[i]
	}
	return byColumn
}

func anchored(sources []dataset.Source) []dataset.Source {
	sources = slices.Clone(sources)
	for i, s := range sources {
		sources[i].Path, sources[i].Images = absolute(s.Path), absolute(s.Images)
	}
	return sources
}

// finish labels a run's samples, sums them up, and saves it.
func finish(ctx context.Context, r *run.Run) (*run.Run, error) {
	r.Info.Version, r.Info.Created = Version(), time.Now().UTC().Truncate(time.Second)
	summary.Update(r)
	if err := r.Save(func(w io.Writer) error { return report.Write(ctx, w, r) }); err != nil {
		return nil, err
	}
	return r, nil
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

// inputHash covers what was read, and not how: the same rows in another file or format have the same hash.
func inputHash(sets []*dataset.Set) string {
	sum := sha256.New()
	for _, set := range sets {
		for i := range set.Samples {
			s := &set.Samples[i]
			fmt.Fprintf(sum, "%q %q %q %x %q\n", s.ID, s.Class, s.Text, s.Image.Hash, s.Group)
		}
		fmt.Fprintln(sum)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// checkSame refuses to replace a finished run by one that could give other results. previous may be nil.
func checkSame(dir string, previous, next *run.Info) error {
	if previous == nil {
		return nil
	}
	describe := func(i *run.Info) [][2]string {
		s := i.Settings
		return [][2]string{
			{"data", i.InputHash}, {"model", i.Model.Hash}, {"precision", i.Precision}, {"feature encoding", fmt.Sprint(i.Features.Encoding)},
			{"rule", s.Name}, {"views", fmt.Sprint(s.Views)}, {"vote", s.Vote}, {"thresholds", fmt.Sprint(s.Epsilon, s.Thresholds)},
			{"weights", fmt.Sprint(s.Weights)}, {"flow aggregation", s.Aggregation}, {"seed", fmt.Sprint(s.Seed, s.Rule.Seed)},
			{"sample", fmt.Sprint(s.Sample)}, {"breakdowns", fmt.Sprintf("%q", s.Reading.By)},
		}
	}
	var changed []string
	for k, was := range describe(previous) {
		if was != describe(next)[k] {
			changed = append(changed, was[0])
		}
	}
	if changed == nil {
		return nil
	}
	return fmt.Errorf("%s holds a finished run that differs in its %s; name another folder with -o, or pass --overwrite", dir, strings.Join(changed, ", "))
}
