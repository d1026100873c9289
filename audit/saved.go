package audit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"

	"github.com/modality-bias-eval/modbias/audit/internal/learn"
	"github.com/modality-bias-eval/modbias/audit/internal/plan"
	"github.com/modality-bias-eval/modbias/audit/run"

	"github.com/modality-bias-eval/modbias/analyzers/scoring"

	"github.com/modality-bias-eval/modbias/internal/disk"

	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/models"
	"github.com/modality-bias-eval/modbias/models/features"
)

// attachDetectors attaches to a run all that it takes to label other rows with its detectors.
func attachDetectors(r *run.Run, p *plan.Plan, detectors *scoring.Detectors, memory *scoring.FitState, results []scoring.Result) error {
	memory.Groups.Index.Remember(p.Unfitted(results))
	known := p.Known()
	known.GroupCounts = r.Summary.Groups // these count near copies as one group
	var content bytes.Buffer
	err := detectors.Write(&content, memory, known)
	r.Attach(run.DetectorsFile, content.Bytes())
	return err
}

// savedDetectors is a finished run whose detectors label other rows.
type savedDetectors struct {
	Run       *run.Run
	Detectors *scoring.Detectors
	Memory    scoring.FitState
	known     plan.Known
	warnings  []string
}

// openSavedDetectors reads what Keep has attached.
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
	l := &savedDetectors{Run: r}
	if l.Detectors, err = scoring.ReadDetectors(bytes.NewReader(content), &l.Memory, &l.known); err != nil {
		return nil, fmt.Errorf("%s: %w; run its analyze command again", dir, err)
	}
	return l, nil
}

// Complete fills in what the user has left open with the lender's columns, model and masking, and with its precision
// if the device has that.
func (l *savedDetectors) Complete(ctx context.Context, r analysis) (_ analysis, err error) {
	info := &l.Run.Info
	if r.Reading, l.warnings, err = r.Reading.Inherit(r.Data, info.Settings.Reading, info.Sources[0]); err != nil {
		return r, err
	}
	if r.Encoder.Model == "" {
		if r.Encoder.Model, err = l.findModel(ctx); err != nil {
			return r, err
		}
	}
	r.Encoder.Masking = cmp.Or(r.Encoder.Masking, info.Features.Masking)
	same := r.Encoder
	same.Precision = info.Precision
	if _, err := same.Target(); err == nil && cmp.Or(r.Encoder.Precision, "auto") == "auto" {
		r.Encoder = same
	}
	return r, nil
}

// findModel gives a hub model's name. A folder is looked for around the run, as its data is, and known by its hash.
func (l *savedDetectors) findModel(ctx context.Context) (string, error) {
	model := l.Run.Info.Model
	if model.Revision != "" {
		return model.Name, nil
	}
	dir, found := run.Search(l.Run.Dir, cmp.Or(model.Dir, model.Name), func(dir string) bool {
		candidate, err := models.Load(ctx, dir, true, nil)
		return err == nil && candidate.Hash == model.Hash
	})
	switch {
	case !found:
		return "", fault.Errorf(fs.ErrNotExist, "%s was made with the model in the folder %s, which was not found; name its place with --model", l.Run.Dir, safe.Line(dir))
	case disk.Same(dir, model.Name):
		return model.Name, nil
	}
	return dir, nil
}

// describe adds to run.json where the detectors, and what there is of the rule, come from.
func (l *savedDetectors) describe(info run.Info) run.Info {
	chosen := info.Settings.Rule
	info = learn.Adopt(info, l.Run)
	info.Settings.Rule = chosen
	if chosen.Vote != run.LearnedVote {
		info.Learned = nil
	}
	info.Method = l.Run.Info.Method
	info.Settings.Detectors = disk.Absolute(l.Run.Dir)
	info.Settings.DetectorsHash = l.Run.Info.Files[run.ScoresFile]
	return info
}

// check refuses features that the detectors would misread.
func (l *savedDetectors) check(info *run.Info) error {
	was := &l.Run.Info
	switch {
	case info.Model.Hash != was.Model.Hash:
		return fmt.Errorf("the detectors of %s were fitted on other weights than those of %s; give --model the very model of that run, %s",
			l.Run.Dir, safe.Line(info.Model.Name), safe.Line(was.Model.Name))
	case encodingAge(info) != encodingAge(was) || info.Features.Masking != was.Features.Masking:
		return fmt.Errorf("the detectors of %s were fitted on features that are made in another way; encode as that run did, or run its analyze command again", l.Run.Dir)
	case len(l.Detectors.TokenBases) > 0 && otherBases(was.Features, info.Features):
		return fmt.Errorf("the detectors of %s need the token basis of its feature store; pass --features %s", l.Run.Dir, safe.Shell(l.Run.FeaturesDir()))
	}
	return nil
}

// encodingAge counts how often the features of a run's precision have changed since. Each precision numbers its own.
func encodingAge(info *run.Info) int {
	return features.VersionIn(info.Precision) - info.Features.Version
}

// Warnings says where the new rows' columns or features may differ from those that the detectors know.
func (l *savedDetectors) Warnings(info *run.Info) []string {
	if info.Precision == l.Run.Info.Precision {
		return l.warnings
	}
	return append(l.warnings, fmt.Sprintf("the detectors were fitted on features in %s, and these are in %s, which can move a label that has a small margin", l.Run.Info.Precision, info.Precision))
}
