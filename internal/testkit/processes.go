package testkit

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/modality-bias-eval/modbias/internal/disk"
	"github.com/modality-bias-eval/modbias/internal/scenes"
)

// RunInProcesses stands in for m.Run, and runs each test in a process of its own, one on each core. t.Parallel
// cannot serve tests that change the working folder or the environment.
func RunInProcesses(m *testing.M) (status int) {
	flag.Parse()
	value := func(name string) string { return flag.Lookup("test." + name).Value.String() }
	if os.Getenv(sharedVariable) != "" || strings.Contains(value("run"), "/") || value("list")+value("bench")+value("fuzz")+value("cpuprofile") != "" || testing.CoverMode() != "" {
		return m.Run()
	}
	shared, err := os.MkdirTemp("", "modbias-tests-")
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(shared)
	// Without the log of what they read, go test does not cache their result, which is as it should be.
	start := func(more string) *exec.Cmd {
		args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
		c := exec.Command(os.Args[0], append(args, more)...)
		c.Env = append(os.Environ(), sharedVariable+"="+shared, "GOGC=400") // the heaps are small, so collecting often only costs time
		return c
	}
	names, err := start("-test.list=(?:" + value("run") + ")").Output()
	if err != nil {
		fmt.Println("the tests cannot be listed:", err)
		return 1
	}
	var printing sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name := range strings.FieldsSeq(string(names)) {
		group.Go(func() error {
			out, err := start("-test.run=^" + name + "$").CombinedOutput()
			printing.Lock()
			defer printing.Unlock()
			fmt.Print(strings.TrimSuffix(strings.TrimSuffix(string(out), "PASS\n"), "\x16"))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		fmt.Println("FAIL:", err)
		return 1
	}
	fmt.Println("PASS")
	return 0
}

// sharedVariable names a folder that lasts as long as RunInProcesses.
const sharedVariable = "MODBIAS_TEST_SHARED"

// Scenes writes the first n scenes, and returns their manifest. Drawing would be most of a test's time, so the
// processes of RunInProcesses draw each scene only once.
func Scenes(t testing.TB, dir string, n int) string {
	shared := cmp.Or(os.Getenv(sharedVariable), t.TempDir())
	manifest, contents := scenes.Files(dir, n, func(i int) ([]byte, string) {
		path := filepath.Join(shared, fmt.Sprint(i))
		drawn, err := os.ReadFile(path)
		if err != nil {
			content, caption := scenes.PNG(i)
			drawn = append([]byte(caption+"\n"), content...)
			OK(t, disk.WriteBytes(path, drawn))
		}
		caption, content, _ := bytes.Cut(drawn, []byte("\n"))
		return content, string(caption)
	})
	for path, content := range contents {
		Write(t, "", path, content)
	}
	return manifest
}
