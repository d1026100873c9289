package hub

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// Verify checks a file's SHA-256 against what was noted when it was downloaded.
func (s *Source) Verify(path, sha256 string) error {
	if err := disk.CheckSHA256(path, sha256); err != nil {
		return err
	}
	content, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// A large file's blob is named by its SHA-256, and a small one's by git's shorter hash.
	name := blobName(path)
	if len(name) == len(sha256) && name != sha256 {
		return fmt.Errorf("%s of model %s has been damaged since it was downloaded; delete %s and run the same command again",
			filepath.Base(path), s.name, content)
	}
	return nil
}

// blobName follows a file's links, which must not loop, as far as a repository's blobs folder. It is empty if they
// lead to none. The blob may be a link in turn, to a file that repositories share, but that is named by its Xet hash.
func blobName(path string) string {
	for {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return ""
		}
		name := filepath.Base(path)
		if filepath.Base(filepath.Dir(path)) == "blobs" && blobID.MatchString(name) {
			return name
		}
		if path, err = os.Readlink(path); err != nil {
			return ""
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
	}
}
