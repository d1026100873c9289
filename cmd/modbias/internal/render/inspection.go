package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/internal/safe"
	"github.com/modality-bias-eval/modbias/preprocess/dataset"
)

const shownRepeats = 5

// Inspection shows what was read from a data set.
func Inspection(w io.Writer, in *audit.Inspection) {
	for _, source := range in.Sources {
		fmt.Fprintln(w, source)
	}
	fmt.Fprintf(w, "\n%d of %d rows are usable, with %d different images\n", in.Usable, in.Rows, in.Images+in.FurtherImages)

	classes := slices.AppendSeq(slices.Collect(maps.Keys(in.Classes)), maps.Keys(in.SkippedByClass))
	slices.Sort(classes)
	g := grid{{"Class", "usable", "groups", "skipped"}}
	for _, class := range slices.Compact(classes) {
		g.add(class, strconv.Itoa(in.Classes[class]), strconv.Itoa(in.Groups[class]), strconv.Itoa(in.SkippedByClass[class]))
	}
	if len(classes) > 0 {
		g.text(w)
	}
	if len(in.Skipped) > 0 {
		fmt.Fprintf(w, "\nSkipped: %s\n", dataset.Tally(in.Skipped))
	}
	for _, example := range in.Examples {
		fmt.Fprintln(w, " ", safe.Line(example))
	}
	if len(in.Repeats) > 0 {
		fmt.Fprintln(w, "\nLargest repeats:")
	}
	for _, r := range in.Repeats[:min(len(in.Repeats), shownRepeats)] {
		example := safe.Line(r.Example)
		if r.Modality == "text" {
			example = safe.Short(r.Example)
		}
		fmt.Fprintf(w, "  %d rows (%d %s) share the %s %s\n", r.Rows, r.InClass, safe.Line(r.Class), r.Modality, example)
	}
}
