package testkit

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
)

// RunInProcesses stands in for m.Run, and runs each test in a process of its own, one on each core. t.Parallel
// cannot serve tests that change the working folder or the environment.
func RunInProcesses(m *testing.M) (status int) {
	const child = "MODBIAS_TEST_CHILD"
	flag.Parse()
	value := func(name string) string { return flag.Lookup("test." + name).Value.String() }
	if os.Getenv(child) != "" || strings.Contains(value("run"), "/") || value("list")+value("bench")+value("fuzz")+value("cpuprofile") != "" || testing.CoverMode() != "" {
		return m.Run()
	}
	// Without the log of what they read, go test does not cache their result, which is as it should be.
	start := func(more string) *exec.Cmd {
		args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
		c := exec.Command(os.Args[0], append(args, more)...)
		c.Env = append(os.Environ(), child+"=1")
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
