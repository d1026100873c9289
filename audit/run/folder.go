package run

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// A run's folder cannot be swapped as a whole, since the feature store lies in it. So a writer makes the new files in a
// hidden folder, and one rename of that to .pending commits them. It then moves them out. A reader looks in .pending
// first and changes nothing; if the writer dies, the next writer finishes the move.

// The files of a run. Users may edit or delete those at the top, but for run.json. Later commands read those in state.
const (
	InfoFile    = "run.json"
	SamplesFile = "samples.csv"
	SkippedFile = "skipped.csv"
	summaryFile = "summary.json"
	ReportFile  = "report.html"
	stateDir    = "state"
	ScoresFile  = stateDir + "/scores.npy"
	pendingDir  = ".pending"
)

// The state files that are read only when they are needed.
const (
	DetectorsFile = stateDir + "/detectors.gob"    // what labels new rows
	RefitsFile    = stateDir + "/refits.f16"       // each sample's scores by each refit
	RuleFile      = stateDir + "/learned-rule.gob" // with what it sees of each sample
)

// attachmentFiles lists them.
var attachmentFiles = []string{DetectorsFile, RefitsFile, RuleFile}

// ErrExists says that something is in the way of an output, and has been left as it is.
var ErrExists = errors.New("the output would replace something")

// ownFiles lists what a run owns in its folder. run.json comes last, since it vouches for the others.
var ownFiles = []string{stateDir, SamplesFile, SkippedFile, summaryFile, ReportFile, InfoFile}

// hasEntry tells whether a folder has an entry of some name.
func hasEntry(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// Owns tells whether saving a run to dir would replace what is at path. Both are resolved paths.
func Owns(dir, path string) bool {
	within := func(name string) bool { return disk.Within(filepath.Join(dir, name), path) }
	return slices.ContainsFunc(ownFiles, within) || within(pendingDir) || within(lockDir)
}

// Owner returns the folder of the run that a resolved path is part of, if there is one.
func Owner(path string) (dir string, found bool) {
	for dir = filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if Owns(dir, path) && (hasEntry(dir, ScoresFile) || hasEntry(dir, pendingDir)) {
			return dir, true
		}
	}
	return "", false
}

// commit puts the files in staging in place of dir's run, unless allow objects. Writers take turns, so nothing
// changes in dir between allow's look at it and the commit.
func commit(staging, dir string, allow func() error) error {
	unlock, err := lock(dir, patience)
	if err != nil {
		return err
	}
	defer unlock()
	if err := moveOut(dir); err != nil {
		return disk.Explain(dir, err)
	}
	if err := allow(); err != nil {
		return err
	}
	if err := os.Rename(staging, filepath.Join(dir, pendingDir)); err != nil {
		return disk.Explain(dir, err)
	}
	return disk.Explain(dir, moveOut(dir))
}

// moveOut empties pendingDir into dir. It can take up a move that was cut short at any step.
func moveOut(dir string) error {
	pending := filepath.Join(dir, pendingDir)
	if !hasEntry(dir, pendingDir) {
		return nil
	}
	// The state is the first to move. While it is still there, whatever lies in dir is the earlier run's.
	// Its run.json stays until the new one replaces it, so that readers never find the folder without a run.
	if hasEntry(pending, InfoFile) && hasEntry(pending, stateDir) {
		for _, name := range ownFiles[:len(ownFiles)-1] {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	for _, name := range ownFiles {
		err := os.Rename(filepath.Join(pending, name), filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if left, _ := os.ReadDir(pending); len(left) > 0 { // no writer put it there
		return os.Rename(pending, filepath.Join(dir, "pending-"+rand.Text()))
	}
	return os.Remove(pending)
}

// openFile opens one of the latest run's files, wherever the move has left it.
func openFile(dir, name string) (*os.File, error) {
	f, err := os.Open(filepath.Join(dir, pendingDir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(filepath.Join(dir, name))
	}
	return f, err
}
