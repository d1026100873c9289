package filter

import (
	"context"
	"errors"
	"slices"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/figure"
	"github.com/modality-bias-eval/modbias/internal/safe"
)

// before describes the whole run. It takes the run's own figures where there are any.
func (j *job) before(ctx context.Context, result *Result) (err error) {
	s := &j.run.Summary
	result.Before = Subset{Samples: len(j.run.Samples), Classes: s.Classes, Detectors: &s.Detectors}
	if result.Before.AsTestSet, err = j.tryNonlinear(ctx, j.all); err != nil {
		return err
	}
	rows := j.checked(j.all)
	if hasCaptions(rows) {
		if result.Before.Words, err = j.try(ctx, learnWords, rows); err != nil {
			return err
		}
	}
	if s.Metadata != nil {
		result.Before.Metadata = &s.Metadata.Accuracy
		return nil
	}
	result.Before.Metadata, err = j.tryMetadata(ctx, rows, "the run", result)
	return err
}

// measure fits every kind of detector on the rows of one file.
func (j *job) measure(ctx context.Context, rows selection, file string, result *Result) (s Subset, err error) {
	s = Subset{File: file, Samples: len(rows.samples), Classes: count(rows.samples, class)}
	if j.run.Info.Settings.Predictions != "" { // the user's own detector cannot be fitted again
		s.Detectors = new(rows.detectors())
	} else if s.Detectors, err = j.refit(ctx, rows, j.ownEncoder); err != nil {
		return s, err
	}
	if s.Detectors == nil {
		result.warn("%s has too few groups in its classes to fit detectors on", file)
	} else if s.AsTestSet, err = j.tryNonlinear(ctx, rows); err != nil {
		return s, err
	}

	rows = j.checked(rows)
	if hasCaptions(rows) {
		if s.Words, err = j.try(ctx, learnWords, rows); err != nil {
			return s, err
		}
	}
	if s.Metadata, err = j.tryMetadata(ctx, rows, file, result); err != nil {
		return s, err
	}
	if j.second != nil {
		s.SecondModel, err = j.refit(ctx, rows, func() (*encoder, error) { return j.secondEncoder(ctx, rows.samples) })
	}
	return s, err
}

func (j *job) tryMetadata(ctx context.Context, rows selection, of string, result *Result) (*run.Accuracy, error) {
	if !slices.ContainsFunc(rows.samples, func(s *run.Sample) bool { return s.Image != "" }) { // as predictions allow
		return nil, nil
	}
	learn, err := j.metadataLearner(ctx, rows)
	if image, is := errors.AsType[unreadable](err); is {
		result.warn("the metadata of %s is not checked, since not all its images can be read (%v)", of, image)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return j.try(ctx, learn, rows)
}

// notable is how many points from chance a figure's whole interval must lie to be warned of. Many figures are looked
// at, and one of them would often be just clear of chance by luck.
const notable = 3

// warnOfLeftovers names the detectors that matching or weighting has not brought down to chance.
func (j *job) warnOfLeftovers(rows selection, result *Result) {
	kept := &result.Kept
	chance := 100 / float64(len(kept.Classes))
	check := func(name string, a *run.Accuracy) {
		if a != nil && min(a.Balanced, a.Interval[0]) > chance+notable {
			result.warn("%s still tells the class in %s, with a balanced accuracy of %s%% where chance is %s%%", name, kept.File, figure.Rough(a.Balanced), figure.Rough(chance))
		}
	}
	if d := kept.Detectors; d != nil {
		check("the image alone", &d.Image)
		check("the text alone", &d.Text)
		if unjudged := len(rows.where(notRepeat).samples) - d.N; unjudged > 0 {
			result.warn("the refitted detectors pass over %d of the %d rows of %s, which repeat an image or caption with one class, or lie in a class of too few groups; "+
				"keep each group on one side of any split", unjudged, kept.Samples, kept.File)
		}
	}
	if d := kept.AsTestSet; d != nil {
		check("learning from the whole run, the image alone", &d.Image)
		check("learning from the whole run, the text alone", &d.Text)
	}
	check("the words detector", kept.Words)
	check("metadata alone", kept.Metadata)
	if d := kept.SecondModel; d != nil {
		check("with the second model, the image alone", &d.Image)
		check("with the second model, the text alone", &d.Text)
	}
}

// warnOfReversals names what gave the class away in the whole run, and points to a wrong one in the rows that were
// kept. A detector that is fitted on those rows can learn the opposite, and one from elsewhere does worse than chance.
func (j *job) warnOfReversals(ctx context.Context, kept selection, result *Result) error {
	kept = kept.where(notRepeat)
	classes := len(j.run.Summary.Classes)
	if len(kept.byClass()) < classes { // without some class, no figure is that of chance
		return nil
	}
	chance := 100 / float64(classes)
	wayOut := "--match or --weights would even it out"
	if j.way() != "" {
		wayOut = "confirm the split with the detector that you care about"
	}
	check := func(name string, before run.Accuracy, rows selection, correct func(*run.Sample) float64) {
		now, ends := rows.evened().percent(correct)
		if before.Balanced > chance && ends[1] < chance-notable {
			result.warn("a shortcut is reversed in %s: %s of the whole run has a balanced accuracy of %s%% there, where chance is %s%%; %s",
				j.Out, name, figure.Rough(now), figure.Rough(chance), wayOut)
		}
	}
	check("the image detector", j.run.Summary.Detectors.Image, kept, correctImage)
	check("the text detector", j.run.Summary.Detectors.Text, kept, correctText)
	if before := result.Before.Words; before != nil {
		judged := j.checked(kept)
		correct, err := j.crossValidate(ctx, learnWords, j.checked(j.all), judged)
		if err != nil {
			return err
		}
		if correct != nil {
			check("the words detector", *before, judged, correct)
		}
	}

	for _, shortcut := range j.run.Summary.Shortcuts {
		carriers := kept.where(func(s *run.Sample) bool { return slices.Contains(s.Shortcuts, shortcut.ID) })
		if len(carriers.samples) == 0 {
			continue
		}
		usual, _ := kept.percent(inClass(shortcut.Class))
		if now, ends := carriers.percent(inClass(shortcut.Class)); ends[1] < usual-notable {
			result.warn("the shortcut %s is reversed in %s: %s%% of its %d rows there are %s, against %s%% of all; %s",
				shortcut.ID, j.Out, figure.Rough(now), len(carriers.samples), safe.Short(shortcut.Class), figure.Rough(usual), wayOut)
		}
	}
	return nil
}
