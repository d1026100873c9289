package filter

import (
	"slices"
	"strings"

	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// becomesCSV reports whether a manifest's own format has no place for the classes of its rows.
func becomesCSV(source dataset.Source) bool {
	return strings.HasPrefix(source.Format, table.WeiboFormat)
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
		r.warn("the rows are written as CSV, since Weibo's three lines have no place for a class")
	} else if slices.ContainsFunc(info.Sources, func(s dataset.Source) bool { return s.Class != "" }) {
		r.warn("each row's class is written into its class column, or into a new last one, so read the rows without CLASS=")
	}
	if info.Settings.Reading.Encoding != "" {
		r.warn("the rows are written as UTF-8, so read them without --encoding")
	}
}
