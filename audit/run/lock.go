package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

const (
	lockDir = ".saving"
	// patience is how long one writer may hold the lock before it is taken for dead. A commit takes milliseconds.
	patience = 15 * time.Second
)

// lock waits for a folder's turn. flock is unreliable on cluster file systems, but a rename is atomic on them all,
// and fails onto a folder that is not empty. So the lock is a folder that holds one entry, named for its holder.
func lock(dir string, patience time.Duration) (unlock func(), err error) {
	path, offer := filepath.Join(dir, lockDir), disk.TempName(dir)
	self := filepath.Base(offer)
	defer os.RemoveAll(offer)
	if err := os.MkdirAll(filepath.Join(offer, self), 0o777); err != nil {
		return nil, disk.Explain(dir, err)
	}
	holder, since := "", time.Now()
	for {
		err := os.Rename(offer, path)
		if err == nil {
			return func() { release(path, self) }, nil
		}
		// Time is taken here and not from the file, since another machine's clock may be off.
		if current := holderOf(path); current != holder {
			holder, since = current, time.Now()
		}
		waited := time.Since(since)
		if !errors.Is(err, fs.ErrExist) || waited > 2*patience {
			return nil, disk.Explain(path, err)
		}
		if holder == "" || waited > patience {
			release(path, holder)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func holderOf(path string) string {
	entries, _ := os.ReadDir(path)
	if len(entries) == 0 {
		return ""
	}
	return entries[0].Name()
}

// release frees the lock if holder has it. If another has it, the folder is not empty, and so stays.
func release(path, holder string) {
	if holder != "" {
		_ = os.Remove(filepath.Join(path, holder))
	}
	_ = os.Remove(path)
}
