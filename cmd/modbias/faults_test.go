package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/modality-bias-eval/modbias/audit"
	"github.com/modality-bias-eval/modbias/audit/run"
	"github.com/modality-bias-eval/modbias/internal/scenes"
	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func matches(pattern string) bool {
	found, _ := filepath.Glob(pattern)
	return len(found) > 0
}

// manyPairs gives the workspace so many images and captions that encoding takes a while.
func manyPairs(t *testing.T) {
	workspace(t, scenes.Count)
	rows := readCSV(t, "data/data.csv")
	for i, row := range slices.Clone(rows[1:]) {
		for twin := range 2 {
			name := fmt.Sprintf("twins/%d-%d.png", i, twin)
			kit.Write(t, "data", name, fmt.Append(kit.Read(t, "data", row[1]), twin)) // another file, with the same pixels
			rows = append(rows, []string{name, name, fmt.Sprint(twin, " ", row[2]), row[3], row[4]})
		}
	}
	writeCSV(t, "data/data.csv", rows)
}

// stopWhen signals a run as soon as it has come to some point, and returns its exit status, or -1 if it was killed.
func stopWhen(t *testing.T, line string, signal syscall.Signal, reached func() bool) int {
	c := script(t, "exec modbias "+line)
	kit.OK(t, c.Start())
	ended := make(chan error, 1)
	go func() { ended <- c.Wait() }()
	for !reached() {
		select {
		case err := <-ended:
			t.Fatalf("the run ended (%v) before the point at which it was to be stopped", err)
		case <-time.After(time.Millisecond):
		}
	}
	kit.OK(t, c.Process.Signal(signal))
	if <-ended == nil {
		t.Fatal("the run ended as if it had not been stopped")
	}
	return c.ProcessState.ExitCode()
}

func TestAStoppedRunResumes(t *testing.T) {
	manyPairs(t)
	const line = analyze + "--batch 1 -q -o "
	succeed(t, line+"unbroken")
	whole := storeSize("unbroken/features")

	// One run is stopped at each of these in turn.
	for _, stop := range []struct {
		signal  syscall.Signal
		status  int
		reached func() bool
	}{
		{syscall.SIGKILL, -1, func() bool { return storeSize("run/features") > 50_000 }},
		{syscall.SIGINT, interrupted, func() bool { return storeSize("run/features") > 300_000 }},
		{syscall.SIGKILL, -1, func() bool { return matches("run/features/*/text.basis") }},
		{syscall.SIGTERM, interrupted, func() bool { return matches("run/features/*/text-*.seg") }},
		{syscall.SIGKILL, -1, func() bool { return storeSize("run/features") >= whole }},
	} {
		// A process handles signals for sure only once it has begun to write.
		before := storeSize("run/features")
		ready := func() bool {
			return (stop.signal == syscall.SIGKILL || storeSize("run/features") != before) && stop.reached()
		}
		if got := stopWhen(t, line+"run", stop.signal, ready); got != stop.status {
			t.Errorf("%v gives the status %d", stop.signal, got)
		}
		if matches("run/*.*") {
			t.Fatal("a stopped run left results")
		}
	}
	succeed(t, line+"run")
	sameFile(t, "unbroken/samples.csv", "run/samples.csv")
	if got := storeSize("run/features"); got > whole+whole/100 {
		t.Errorf("the store grew to %d bytes, where an unbroken run's has %d", got, whole)
	}
}

// A limit on the size of files fails writes as a full disk does, and needs no privilege.
func TestAFullDiskLosesNothing(t *testing.T) {
	workspace(t, 120)
	succeed(t, analyze+"-o unbroken")
	full := func(kilobytes int, flags string, want string) {
		t.Helper()
		out, err := script(t, fmt.Sprintf("ulimit -f %d; modbias %s -q -o run %s", kilobytes, analyze, flags)).CombinedOutput()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != failed || strings.Count(string(out), "\n") != 1 {
			t.Errorf("got %v and %s", err, out)
		}
		kit.WantText(t, string(out), want, "run the same command again")
	}
	full(100, "", "cannot write run/features")
	succeed(t, analyze+"-o run")
	sameFile(t, "unbroken/samples.csv", "run/samples.csv")

	before := kit.Files(t, "run")
	full(20, "--seed 1 --overwrite", "cannot write run/")
	sameFile(t, "unbroken/samples.csv", "run/samples.csv")
	if after := kit.Files(t, "run"); !slices.Equal(after, before) {
		t.Errorf("the failed run left %q", after)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	workspace(t, 40)
	succeed(t, analyze+"-o run")
	succeed(t, "export run -o before.npz --features")
	flip := func(pattern string) {
		path := kit.Must(filepath.Glob(pattern))(t)[0]
		content := kit.Read(t, path)
		content[len(content)-10] ^= 1
		kit.Write(t, ".", path, content)
	}
	flip("run/features/*/image-*.seg")
	fail(t, failed, "export run -o after.npz --features", "damaged", "run analyze again")
	kit.WantText(t, succeed(t, analyze+"-o run"), "features of 1 images are damaged")
	succeed(t, "export run -o after.npz --features")

	flip("run/state/scores.npy")
	fail(t, failed, "evaluate run --gold data/gold.csv", "scores.npy is missing or damaged")
}

// testdata/formats holds a run, with its store, of every format version that was released. They are never changed.
func TestReleasedFormatsStillOpen(t *testing.T) {
	for version := 1; version <= run.Format; version++ {
		t.Chdir(t.TempDir())
		kit.OK(t, os.CopyFS("run", os.DirFS(filepath.Join(packageDir, "testdata", "formats", fmt.Sprint(version)))))
		succeed(t, "relabel run -o again")
		samePrefixes(t, "run/samples.csv", "again/samples.csv")
		old := readCSV(t, "run/samples.csv")
		if e := result[audit.Evaluation](t, "evaluate run --gold run/samples.csv"); e.N != len(old)-1 || e.Methods["bias"].Accuracy != 100 {
			t.Errorf("format %d: evaluate gives %+v", version, e)
		}

		succeed(t, "export run -o all.npz --features")
		arrays := readNPZ(t, "all.npz")
		var sums map[string]float64 // of each array's absolute values, by NumPy, when the format was released
		kit.OK(t, json.Unmarshal(kit.Read(t, "run/sums.json"), &sums))
		if len(sums) == 0 {
			t.Errorf("format %d has no sums", version)
		}
		for name, want := range sums {
			if got := floats.Norm(arrays[name].values, 1); !scalar.EqualWithinRel(got, want, 1e-4) {
				t.Errorf("format %d: %s sums to %v, want %v", version, name, got, want)
			}
		}
	}
}
