package run

import (
	"errors"
	"os"

	"github.com/modality-bias-eval/modbias/internal/fault"
)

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
