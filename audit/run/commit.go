package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
)

// A run's folder cannot be swapped as a whole, since the feature store lies in it. So the new files are made in a
// hidden folder, and one rename of that to pendingDir commits them. Whoever finds pendingDir moves them out.
const pendingDir = ".pending"

// outputs lists what a run owns in its folder. run.json comes last, since it vouches for the others.
var outputs = []string{stateDir, samplesFile, skippedFile, summaryFile, reportFile, infoFile}

func commit(staging, dir string) error {
	if err := os.Rename(staging, filepath.Join(dir, pendingDir)); err != nil {
		return atomicfile.Explain(dir, err)
	}
	return finishCommit(dir)
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

func finishCommit(dir string) error {
	pending := filepath.Join(dir, pendingDir)
	if !exists(pending) {
		return nil
	}
	// The earlier run goes, run.json first, unless the move has already begun.
	if exists(pending, infoFile) && exists(pending, stateDir) {
		for i := len(outputs) - 1; i >= 0; i-- {
			if err := os.RemoveAll(filepath.Join(dir, outputs[i])); err != nil {
				return atomicfile.Explain(dir, err)
			}
		}
	}
	for _, name := range outputs {
		if err := os.Rename(filepath.Join(pending, name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return atomicfile.Explain(dir, err)
		}
	}
	return atomicfile.Explain(dir, os.RemoveAll(pending))
}

// Existing returns the Info of the finished run that a Save to dir would replace, or nil if there is none.
// It refuses a folder in which Save would destroy what modbias did not write, or cannot read. With overwrite,
// a damaged run counts as none.
func Existing(dir string, overwrite bool) (*Info, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name a folder with -o", dir)
	}
	info, err := readInfo(dir)
	switch {
	case err == nil || errors.Is(err, errNewer):
		return info, err
	case overwrite && exists(dir, scoresState):
		return nil, nil
	case !errors.Is(err, ErrNoRun) && exists(dir, scoresState):
		return nil, err
	}
	for _, name := range outputs {
		if exists(dir, name) {
			return nil, fmt.Errorf("%s holds a %s that is not part of a finished run; move it away, or name another folder with -o", dir, name)
		}
	}
	return nil, nil
}
