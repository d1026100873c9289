package run

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// editable gives the writers of the files to which people add notes.
func (r *Run) editable() map[string]func(io.Writer) error {
	return map[string]func(io.Writer) error{SamplesFile: r.writeSamples, SkippedFile: r.writeSkipped, summaryFile: r.writeSummary}
}

// copyEdited makes a copy of each file that a save from staging would replace, and that is not what the folder's
// stored run gives. It returns a sentence for each.
func (r *Run) copyEdited(staging string) (notices []string, err error) {
	stored := sync.OnceValues(func() (*Run, error) { return Open(r.Dir) })
	for _, name := range []string{SamplesFile, SkippedFile, summaryFile} {
		path := filepath.Join(r.Dir, name)
		present, absent := disk.SHA256(path)
		if absent != nil {
			continue
		}
		if next, _ := disk.SHA256(filepath.Join(staging, name)); present == next {
			continue
		}
		if old, err := stored(); err == nil && hashOf(old.editable()[name]) == present {
			continue
		}
		aside := filepath.Join(r.Dir, strings.Replace(name, ".", ".edited-"+present[:8]+".", 1))
		if err := disk.Copy(path, aside); err != nil {
			return nil, err
		}
		notices = append(notices, fmt.Sprintf("%s was edited, or written by an earlier release, so it is kept as %s", path, aside))
	}
	return notices, nil
}

func hashOf(write func(io.Writer) error) string {
	sum := sha256.New()
	_ = write(sum) // a hash takes everything
	return hex.EncodeToString(sum.Sum(nil))
}
