package hub

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/fault"
)

// fetchedModels is the part of modbias's cache that CopyTo fills.
const fetchedModels = "models"

// CopyTo puts some of the model's files, given as name to path, into a folder that can serve as MODBIAS_CACHE on
// another machine. They are plain files there, since links do not survive every way of copying. It returns what
// names the model on that machine. The copy of a folder has the start of hash in its name, since checkpoints'
// folders often share theirs. A file that CopyTo did not write is never replaced.
func (s *Source) CopyTo(dir string, files map[string]string, hash string) (string, error) {
	repo := filepath.Join(dir, fetchedModels, s.repoFolder())
	into := filepath.Join(repo, "snapshots", s.commit)
	if s.folder != "" {
		whole, err := filepath.Abs(s.folder)
		if err != nil {
			return "", err
		}
		into = filepath.Join(dir, fetchedModels, fmt.Sprintf("%s-%.8s", filepath.Base(whole), hash))
	}
	for name, path := range files {
		if err := copyFile(path, filepath.Join(into, name)); err != nil {
			return "", err
		}
	}
	if s.folder != "" {
		return into, nil
	}
	return s.name, disk.WriteBytes(filepath.Join(repo, "refs", s.branch), []byte(s.commit))
}

func copyFile(from, to string) error {
	sum, err := disk.Remembered(from)
	if err != nil {
		return err
	}
	if there, _ := disk.Remembered(to); there == sum {
		return disk.Record(to, sum)
	}
	// Every copy has its checksum beside it, so a file that has none is the user's own.
	if exists(to) && !exists(to+disk.ChecksumSuffix) {
		return fault.Errorf(fs.ErrExist, "%s was not written by modbias fetch and would be replaced; move it away, or choose another folder", to)
	}
	if err := disk.Copy(from, to); err != nil {
		return err
	}
	return disk.Record(to, sum)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
