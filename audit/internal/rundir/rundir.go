// Package rundir is the layout of a run's folder, and the way in which a new run takes an old one's place there.
//
// The folder cannot be swapped as a whole, since the feature store lies in it. So a writer makes the new files in a
// hidden folder, and one rename of that to Pending commits them. It then moves them out. A reader looks in Pending
// first and changes nothing; if the writer dies, the next writer finishes the move.
package rundir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
	"github.com/modality-bias-eval/modbias/internal/disk"
)

// The files of a run. Users may edit or delete those at the top, but for Info. Later commands read those in State.
const (
	Info    = "run.json"
	Samples = "samples.csv"
	Skipped = "skipped.csv"
	Summary = "summary.json"
	Report  = "report.html"
	State   = "state"
	Scores  = State + "/scores.npy"
	Pending = ".pending"
)

// The state files that are read only when they are needed.
const (
	Detectors = State + "/detectors.gob"    // what labels new rows
	Refits    = State + "/refits.f16"       // each sample's scores by each refit
	Rule      = State + "/learned-rule.gob" // with what it sees of each sample
)

// Attachments lists them.
var Attachments = []string{Detectors, Refits, Rule}

// ErrExists says that something is in the way of an output, and has been left as it is.
var ErrExists = errors.New("the output would replace something")

// Outputs lists what a run owns in its folder. Info comes last, since it vouches for the others.
var Outputs = []string{State, Samples, Skipped, Summary, Report, Info}

// Has tells whether a folder has an entry of some name.
func Has(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// Owns tells whether saving a run to dir would replace what is at path. Both are resolved paths.
func Owns(dir, path string) bool {
	within := func(name string) bool { return disk.Within(filepath.Join(dir, name), path) }
	return slices.ContainsFunc(Outputs, within) || within(Pending) || within(lockDir)
}

// Owner returns the folder of the run that a resolved path is part of, if there is one.
func Owner(path string) (dir string, found bool) {
	for dir = filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if Owns(dir, path) && (Has(dir, Scores) || Has(dir, Pending)) {
			return dir, true
		}
	}
	return "", false
}

// Commit puts the files in staging in place of dir's run, unless allow objects. Writers take turns, so nothing
// changes in dir between allow's look at it and the commit.
func Commit(staging, dir string, allow func() error) error {
	unlock, err := lock(dir, patience)
	if err != nil {
		return err
	}
	defer unlock()
	if err := moveOut(dir); err != nil {
		return atomicfile.Explain(dir, err)
	}
	if err := allow(); err != nil {
		return err
	}
	if err := os.Rename(staging, filepath.Join(dir, Pending)); err != nil {
		return atomicfile.Explain(dir, err)
	}
	return atomicfile.Explain(dir, moveOut(dir))
}

// moveOut empties Pending into dir. It can take up a move that was cut short at any step.
func moveOut(dir string) error {
	pending := filepath.Join(dir, Pending)
	if !Has(dir, Pending) {
		return nil
	}
	// State is the first to move. While it is still there, whatever lies in dir is the earlier run's.
	// Its Info stays until the new one replaces it, so that readers never find the folder without a run.
	if Has(pending, Info) && Has(pending, State) {
		for _, name := range Outputs[:len(Outputs)-1] {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	for _, name := range Outputs {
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

// Open opens one of the latest run's files, wherever the move has left it.
func Open(dir, name string) (*os.File, error) {
	f, err := os.Open(filepath.Join(dir, Pending, name))
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(filepath.Join(dir, name))
	}
	return f, err
}
