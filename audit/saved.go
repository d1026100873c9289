package audit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"

	"github.com/modality-bias-eval/modbias/analyzers/scoring"
	"github.com/modality-bias-eval/modbias/audit/internal/learn"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

// attachDetectors attaches to a run all that it takes to label other rows with its detectors.
func attachDetectors(r *run.Run, p *plan.Plan, detectors *scoring.Detectors, memory *scoring.FitState, results []scoring.Result) {
	memory.Groups.Index.Remember(p.Unfitted(results))
	known := p.Known()
	known.GroupCounts = r.Summary.Groups // these count near copies as one group
	r.WriteDetectors = func(w io.Writer) error { return detectors.Write(w, memory, known) }
}

// savedDetectors is a finished run whose detectors label other rows.
type savedDetectors struct {
	Run       *run.Run
	Detectors *scoring.Detectors
	State     scoring.FitState
	known     plan.Known
	warnings  []string
}

// openSavedDetectors reads what attachDetectors has attached.
func openSavedDetectors(dir string) (*savedDetectors, error) {
	r, err := run.Open(dir)
	if err != nil {
		return nil, err
	}
	content, err := r.Attachment(run.DetectorsFile)
	switch settings := r.Info.Settings; {
	case err != nil:
		return nil, err
	case settings.Predictions != "":
		return nil, fmt.Errorf("%s was made from predictions, and has no detectors; give your own detector's predictions for the new rows with --predictions", dir)
	case settings.Detectors != "":
		return nil, fmt.Errorf("%s has no detectors of its own; name the run that it took them from, %s", dir, settings.Detectors)
	case content == nil:
		return nil, fmt.Errorf("%s has no saved detectors, since an earlier release made it; to make them, run its analyze command again with another folder for -o "+
			"and --features %s, which reuses its features", dir, safe.Shell(r.FeaturesDir()))
	}
	s := &savedDetectors{Run: r}
	if s.Detectors, err = scoring.ReadDetectors(content, &s.State, &s.known); err != nil {
		return nil, fmt.Errorf("%s: %w; run its analyze command again", dir, err)
	}
	return s, nil
}

// Complete fills in what the user has left open with that run's columns, model and masking, and with its precision
// if the device has that.
func (s *savedDetectors) Complete(ctx context.Context, r analysis) (_ analysis, err error) {
	info := &s.Run.Info
	if r.Reading, s.warnings, err = r.Reading.Inherit(r.Data, info.Settings.Reading, info.Sources[0]); err != nil {
		return r, err
	}
	if r.Encoding.Model == "" {
		if r.Encoding.Model, err = s.findModel(ctx); err != nil {
			return r, err
		}
	}
	r.Encoding.Masking = cmp.Or(r.Encoding.Masking, info.Features.Masking)
	same := r.Encoding
	same.Precision = info.Precision
	if _, err := same.Target(); err == nil && r.Encoding.AnyPrecision() {
		r.Encoding = same
	}
	return r, nil
}

// findModel gives a hub model's name. A folder is looked for around the run, as its data is, and known by its hash.
func (s *savedDetectors) findModel(ctx context.Context) (string, error) {
	model := s.Run.Info.Model
	if model.Revision != "" {
		return model.Name, nil
	}
	dir, found := run.Search(s.Run.Dir, cmp.Or(model.Dir, model.Name), func(dir string) bool {
		candidate, err := models.Load(ctx, dir, true, nil)
		return err == nil && candidate.Hash == model.Hash
	})
	switch {
	case !found:
		return "", fault.Errorf(fs.ErrNotExist, "%s was made with the model in the folder %s, which was not found; name its place with --model", s.Run.Dir, safe.Line(dir))
	case disk.Same(dir, model.Name):
		return model.Name, nil
	}
	return dir, nil
}

// describe adds to run.json where the detectors, and what there is of the rule, come from.
func (s *savedDetectors) describe(info run.Info) run.Info {
	chosen := info.Settings.Rule
	info = learn.Adopt(info, s.Run)
	info.Settings.Rule = chosen
	if chosen.Vote != run.LearnedVote {
		info.Learned = nil
	}
	info.Method = s.Run.Info.Method
	info.Settings.Detectors = disk.Absolute(s.Run.Dir)
	info.Settings.DetectorsHash = s.Run.Info.Files[run.ScoresFile]
	return info
}

// check refuses features that the detectors would misread.
func (s *savedDetectors) check(info *run.Info) error {
	was := &s.Run.Info
	switch {
	case info.Model.Hash != was.Model.Hash:
		return fmt.Errorf("the detectors of %s were fitted on other weights than those of %s; give --model the very model of that run, %s",
			s.Run.Dir, safe.Line(info.Model.Name), safe.Line(was.Model.Name))
	case !features.Readable(was.Precision, was.Features.Version) || info.Features.Masking != was.Features.Masking:
		return fmt.Errorf("the detectors of %s were fitted on features that are made in another way; encode as that run did, or run its analyze command again", s.Run.Dir)
	case len(s.Detectors.TokenBases) > 0 && otherBases(was.Features, info.Features):
		return fmt.Errorf("the detectors of %s need the token basis of its feature store; pass --features %s", s.Run.Dir, safe.Shell(s.Run.FeaturesDir()))
	}
	return nil
}

// carryRule gives a run of new rows any learned rule of these detectors, and says where the rows were read or encoded
// otherwise than theirs.
func (s *savedDetectors) carryRule(ctx context.Context, r *run.Run, dir string) error {
	r.Dir = dir
	r.Summary.Warnings = append(r.Summary.Warnings, s.warnings...)
	if was, now := arithmetic(&s.Run.Info), arithmetic(&r.Info); was != now {
		r.Summary.Warnings = append(r.Summary.Warnings, fmt.Sprintf("the detectors were fitted on features in %s, and these are in %s, which can move a label that has a small margin", was, now))
	}
	return learn.Carry(ctx, r, s.Run)
}

// arithmetic names the precision of a run's features, and says if it has changed since.
func arithmetic(info *run.Info) string {
	if info.Features.Version < features.VersionIn(info.Precision) {
		return info.Precision + " of an earlier release"
	}
	return info.Precision
}
