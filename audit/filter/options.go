package filter

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Options says what to keep. Rows are first left out by their labels, shortcuts and flags, and the others are then
// matched or weighted. With any of those but labels, Keep may be empty for all.
type Options struct {
	Keep          []string // bias labels and kinds
	DropShortcuts []string // the ids of named shortcuts whose rows are left out
	DropFlagged   bool     // leave out the rows that have any flag
	Match         bool     // keep a subset whose classes have one size, and alike image-only and text-only scores
	Weights       bool     // keep all rows, with weights under which the classes have alike scores
	WeightColumn  string   // the column of those; "weight" if empty

	Out         string // the manifest to write, in the input's format
	Control     string // a second one, of random rows with the same size and class mix; may be empty
	Balance     bool   // keep equally many of each class
	WholeGroups bool   // keep a group only if all its samples qualify, and never part of one
	CheckModel  SecondModel

	Store string // the feature store, if it has moved since the run
	// Data and Images name the run's manifest (or a folder that holds it) and its image folder, if they have moved
	// away from the run.
	Data, Images string
	Seed         int64
	Overwrite    bool
	Log          io.Writer // for progress; may be nil
}

func (o Options) weightColumn() string { return cmp.Or(o.WeightColumn, "weight") }

// check refuses options that do not go together, or not with the run.
func (o Options) check(r *run.Run) error {
	second := o.CheckModel
	switch {
	case o.Match && o.Weights:
		return fault.Usagef("--match chooses rows and --weights keeps them all; give one of the two")
	case o.Weights && o.Control != "":
		return fault.Usagef("--weights keeps the rows, so the whole run is their control; leave --control out")
	case o.WeightColumn != "" && !o.Weights:
		return fault.Usagef("--weight-column names the column of --weights; give that too")
	case second.Name == "" && second != SecondModel{}:
		return fault.Usagef("--check-features, --device, --precision and --offline are for a second model; name it with --check-model")
	case o.DropFlagged && r.Info.Settings.Predictions != "":
		return fault.Usagef("%s was made from predictions, which flag no rows; leave --drop-flagged out, or run analyze with a model", r.Dir)
	case o.DropFlagged && r.Summary.NearCopies == nil:
		return fault.Usagef("%s was made by method 1, which flags no rows; run analyze again into another folder", r.Dir)
	}
	return checkShortcuts(r, o.DropShortcuts)
}

// wanted gives the labels and kinds to keep.
func (o Options) wanted() (map[string]bool, error) {
	if len(o.Keep) == 0 && (len(o.DropShortcuts) > 0 || o.DropFlagged || o.way() != "") {
		return parseKeep([]string{"UI", "MB", "UT", "either"})
	}
	return parseKeep(o.Keep)
}

func (o Options) drops(s *run.Sample) bool {
	carries := slices.ContainsFunc(s.Shortcuts, func(id string) bool { return slices.Contains(o.DropShortcuts, id) })
	flagged := o.DropFlagged && len(s.Flags) > 0
	unmatchable := o.Match && s.Kind == analyzers.Repeat
	return carries || flagged || unmatchable
}

func parseKeep(keep []string) (map[string]bool, error) {
	wanted := map[string]bool{}
	for _, name := range keep {
		kind := analyzers.Kind(strings.ToLower(strings.TrimSpace(name)))
		if label, ok := analyzers.ParseLabel(name); ok {
			wanted[string(label)] = true
		} else if slices.Contains(analyzers.Kinds(), kind) {
			wanted[string(kind)] = true
		} else {
			return nil, fault.OneOf("--keep", name, "UI", "MB", "UT", "either", "needs-both", "unsolved", "repeat")
		}
	}
	if len(wanted) == 0 {
		return nil, fault.Usagef("nothing was named to keep; give --match, --weights, labels or kinds with --keep, or a shortcut with --drop-shortcut")
	}
	return wanted, nil
}

func checkShortcuts(r *run.Run, ids []string) error {
	var known []string
	for _, shortcut := range r.Summary.Shortcuts {
		known = append(known, shortcut.ID)
	}
	for _, id := range ids {
		switch {
		case r.Summary.Shortcuts == nil:
			return fault.Usagef("%s was made by method 1, which names no shortcuts; run analyze again into another folder", r.Dir)
		case known == nil:
			return fault.Usagef("%s names no shortcut; leave --drop-shortcut out", r.Dir)
		case !slices.Contains(known, id):
			return fault.OneOf("--drop-shortcut", id, known...)
		}
	}
	return nil
}

// checkFiles spares the run's files both where they were and where they are now.
func (o Options) checkFiles(old, now *run.Run) error {
	if o.Out == "" || o.Control != "" && output.Overlap(o.Out, o.Control) {
		return fault.Usagef("name one file with -o and, for a control, another with --control")
	}
	policy := output.Policy{Inputs: output.InputsOf(old, now), Overwrite: o.Overwrite, WayOut: "name another file"}
	for _, path := range slices.DeleteFunc([]string{o.Out, o.Control}, func(p string) bool { return p == "" }) {
		if err := checkEnding(path, old.Info.Sources[0]); err != nil {
			return err
		}
		if err := policy.Check(output.File{Path: path}); err != nil {
			return err
		}
	}
	return nil
}

// becomesCSV reports whether a manifest's own format cannot be written as one file with its rows' classes.
func becomesCSV(source dataset.Source) bool {
	return strings.HasPrefix(source.Format, table.WeiboFormat) || source.Format == table.FolderFormat
}

// checkEnding refuses a name that promises another format than the file would have.
func checkEnding(path string, source dataset.Source) error {
	own, format := table.Ending(source.Path), "the input's format, "+source.Format
	if becomesCSV(source) {
		own, format = ".csv", "CSV"
	}
	known := []string{".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".arrow", ".tar"}
	if ending := table.Ending(path); ending != own && slices.Contains(known, ending) {
		return fault.Usagef("%s would hold rows in %s; end its name in %q", path, format, own)
	}
	return nil
}

// warnOfFormat says in what the written rows are to be read otherwise than the run's own were.
func (r *Result) warnOfFormat(info *run.Info) {
	if becomesCSV(info.Sources[0]) {
		r.warn("the rows are written as CSV, with their classes, and not as %s", info.Sources[0].Format)
	} else if slices.ContainsFunc(info.Sources, func(s dataset.Source) bool { return s.Class != "" }) {
		r.warn("each row's class is written into its class column, or into a new last one, so read the rows without CLASS=")
	}
	if info.Settings.Reading.Encoding != "" {
		r.warn("the rows are written as UTF-8, so read them without --encoding")
	}
}
