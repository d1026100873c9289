package disk_test

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/modality-bias-eval/modbias/internal/disk"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestTheWayOutFitsTheCause(t *testing.T) {
	for cause, want := range map[syscall.Errno]string{
		syscall.ENOSPC: "; make room", syscall.EDQUOT: "; make room", syscall.EACCES: "; get permission", syscall.EROFS: "; choose another place",
	} {
		err := disk.Explain("run", &fs.PathError{Op: "open", Path: "run/temporary", Err: cause})
		kit.WantError(t, err, "cannot write run: ", want)
		if !errors.Is(err, cause) {
			t.Errorf("%v has lost its cause", err)
		}
	}
}

func TestFilesAreWrittenTogetherOrNotAtAll(t *testing.T) {
	for name, second := range map[string]func(temporary string) error{
		"cannot be made":         func(string) error { return io.ErrShortWrite },
		"cannot be put in place": func(string) error { return nil },
	} {
		dir := t.TempDir()
		paths := []string{kit.Write(t, dir, "a", "old a"), filepath.Join(dir, "new"), kit.Write(t, dir, "b", "old b")}
		err := disk.Together(paths, func(i int, temporary string) error {
			if i == 2 {
				return second(temporary)
			}
			return disk.WriteBytes(temporary, []byte("new"))
		})
		left := kit.Files(t, dir)
		if err == nil || len(left) != 2 || string(kit.Read(t, dir, "a")) != "old a" || string(kit.Read(t, dir, "b")) != "old b" {
			t.Errorf("when the last file %s: %v, and %q are left", name, err, left)
		}
	}
}
