package run

import (
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/modality-bias-eval/modbias/analyzers"
	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
	"github.com/modality-bias-eval/modbias/preprocess/table"
)

// Save writes the run to its folder, in place of any that is there, unless allow returns an error. All files appear
// together or not at all. report writes report.html. allow is called last of all, while no other process can save to
// the folder, so what allow finds there with Existing is what will be replaced.
func (r *Run) Save(report func(io.Writer) error, allow func() error) error {
	staging := disk.TempName(r.Dir)
	defer os.RemoveAll(staging)

	writers := map[string]func(io.Writer) error{
		ReportFile: report, summaryState: r.writeSummary,
		ScoresFile:   func(w io.Writer) error { return r.Scores().WriteNpy(w) },
		samplesState: func(w io.Writer) error { return writeLines(w, r.Samples) },
		skippedState: func(w io.Writer) error { return writeLines(w, r.Skipped) },
	}
	maps.Copy(writers, r.editable())
	if r.Networks != nil {
		writers[networkState] = r.Networks.WriteNpy
	}
	if r.TokenBases != nil {
		writers[basesState] = func(w io.Writer) error { return gob.NewEncoder(w).Encode(r.TokenBases) }
	}
	if r.WriteDetectors != nil {
		writers[DetectorsFile] = r.WriteDetectors
	}
	for name, load := range r.attachments {
		content, err := load()
		if err != nil {
			return err
		}
		writers[name] = func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}
	}
	r.Info.Format = Format
	r.Info.Files = map[string]string{}
	for name, write := range writers {
		path := filepath.Join(staging, name)
		err := disk.Write(path, write)
		if err == nil && filepath.Dir(name) == stateDir {
			r.Info.Files[name], err = disk.SHA256(path)
		}
		if err != nil {
			return disk.Blame(err, filepath.Join(r.Dir, name))
		}
	}
	if err := disk.WriteJSON(filepath.Join(staging, InfoFile), r.Info); err != nil {
		return disk.Blame(err, filepath.Join(r.Dir, InfoFile))
	}
	if err := allow(); err != nil { // so that a refusal leaves no copies behind
		return err
	}
	notices, err := r.copyEdited(staging)
	if err != nil {
		return err
	}
	attachments := storedAttachments(staging, r.Dir, r.Info.Files)
	if err := commit(staging, r.Dir, allow); err != nil {
		return err
	}
	r.attachments, r.WriteDetectors = attachments, nil
	r.Summary.Warnings = append(r.Summary.Warnings, notices...)
	return nil
}

func (r *Run) writeSummary(w io.Writer) error { return disk.EncodeJSON(w, r.Summary) }

func writeLines[T any](w io.Writer, values []T) error {
	encoder := json.NewEncoder(w)
	for i := range values {
		if err := encoder.Encode(&values[i]); err != nil {
			return err
		}
	}
	return nil
}

// writeSamples leaves the label of a view that was not run empty, and its scores out.
func (r *Run) writeSamples(w io.Writer) error {
	columns, views := r.columns(), analyzers.Views()
	header := slices.Concat([]string{"id", "class", "bias", "kind"}, views, []string{"group"}, r.Info.Scores)
	header = append(header, "shortcut", "flags", "gap", "margin", "stability", "solved_by")
	if r.Info.Learned != nil {
		header = append(header, "p_UI", "p_MB", "p_UT", "taught")
	}
	header = append(header, "shortcuts")
	return table.WriteCSV(w, header, len(r.Samples), func(i int) []string {
		s := &r.Samples[i]
		cells := []string{s.ID, s.Class, string(s.Bias), string(s.Kind)}
		for _, view := range views {
			var label analyzers.Label
			if slices.Contains(r.Info.Settings.Views, view) {
				label = r.Label(s, view)
			}
			cells = append(cells, string(label))
		}
		cells = append(cells, strconv.Itoa(s.Group))
		for _, c := range columns {
			cells = append(cells, table.Number(*c.Of(&s.Scores)))
		}
		stability := ""
		if s.Stability != nil {
			stability = table.Number(*s.Stability)
		}
		cells = append(cells, cmp.Or(s.Shortcuts...), strings.Join(s.Flags, ";"), table.Number(s.Gap), table.Number(s.Margin), stability, s.SolvedBy())
		if p := s.Probabilities; p != nil {
			cells = append(cells, table.Number(p[0]), table.Number(p[1]), table.Number(p[2]), strconv.FormatBool(s.Taught))
		}
		return append(cells, strings.Join(s.Shortcuts, ";"))
	})
}

func (r *Run) writeSkipped(w io.Writer) error {
	return table.WriteCSV(w, []string{"id", "line", "class", "reason", "detail", "file"}, len(r.Skipped), func(i int) []string {
		s := r.Skipped[i]
		return []string{s.ID, strconv.Itoa(s.Line), s.Class, s.Reason, s.Detail, slices.Concat(r.Info.Sources, r.Info.Train)[s.Source].Path}
	})
}

// Existing returns the Info of the finished run that a Save to dir would replace, or nil if there is none.
// It refuses a folder in which Save would destroy what modbias did not write, or cannot read. With overwrite,
// a damaged run counts as none.
func Existing(dir string, overwrite bool) (*Info, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fault.Errorf(ErrExists, "%s is a file; name a folder with -o", dir)
	}
	info, _, err := readInfo(dir)
	switch {
	case err == nil || errors.Is(err, errNewer):
		return info, err
	case overwrite && hasEntry(dir, ScoresFile):
		return nil, nil
	case !errors.Is(err, ErrNoRun) && hasEntry(dir, ScoresFile):
		return nil, err
	}
	for _, name := range ownFiles {
		if hasEntry(dir, name) {
			if arrived, _, err := readInfo(dir); err == nil { // another job has saved its run just now
				return arrived, nil
			}
			return nil, fault.Errorf(ErrExists, "%s holds a %s that is not part of a finished run; move it away, or name another folder with -o", dir, name)
		}
	}
	return nil, nil
}
