package disk_test

import (
	"os"
	"testing"
	"time"

	"github.com/modality-bias-eval/modbias/internal/disk"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestARememberedSumFollowsAChangeThatKeepsSizeAndDate(t *testing.T) {
	cache := t.TempDir()
	content := make([]byte, disk.Large)
	t.Setenv("MODBIAS_CACHE", cache)
	path := kit.Write(t, t.TempDir(), "weights", "")
	date := time.Unix(1e9, 0)
	for n := 1; n <= 2; n++ {
		content[0]++
		kit.OK(t, os.WriteFile(path, content, 0o666))
		kit.OK(t, os.Chtimes(path, date, date))
		time.Sleep(disk.Tick + disk.Tick/10)
		for range 2 {
			if got := kit.Must(disk.Remembered(path))(t); got != kit.Must(disk.SHA256(path))(t) || len(kit.Files(t, cache)) != n {
				t.Errorf("version %d has the sum %s, and the cache holds %q", n, got, kit.Files(t, cache))
			}
		}
	}
}
