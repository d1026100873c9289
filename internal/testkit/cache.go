package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/disk"
)

// RuntimeCache makes a folder for MODBIAS_CACHE that shares only the runtime with the user's cache, so that a test
// downloads it once at most and leaves nothing else there.
func RuntimeCache(t testing.TB) string {
	t.Helper()
	shared, dir := Must(disk.CachePath("runtime"))(t), t.TempDir()
	OK(t, os.MkdirAll(shared, 0o777))
	OK(t, os.Symlink(shared, filepath.Join(dir, "runtime")))
	return dir
}
