package disk_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/disk"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestFilesAreRestoredWhereThereAreNoHardLinks(t *testing.T) {
	*disk.Link = func(_, _ string) error { return syscall.EPERM }
	defer func() { *disk.Link = os.Link }()
	dir := t.TempDir()
	paths := []string{kit.Write(t, dir, "a", "old"), t.TempDir()}
	err := disk.Together(paths, func(_ int, temporary string) error { return disk.WriteBytes(temporary, []byte("new")) })
	if err == nil || string(kit.Read(t, paths[0])) != "old" || len(kit.Files(t, dir)) != 1 {
		t.Errorf("got %v, and the files %q", err, kit.Files(t, dir))
	}
}
