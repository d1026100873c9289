package audit

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"

	"github.com/modality-bias-eval/modbias/audit/internal/output"
	"github.com/modality-bias-eval/modbias/internal/disk"
)

// trace starts Go's profiler. stop writes cpu.pprof and memory.pprof into dir, which trace makes at once.
func trace(dir string) (stop func() error, err error) {
	cpuFile, memoryFile := filepath.Join(dir, "cpu.pprof"), filepath.Join(dir, "memory.pprof")
	earlier := func(path string) output.File {
		return output.File{Path: path, Ours: isProfile, Precious: func(string) string { return "not a profile" }}
	}
	if err := (output.Policy{WayOut: "name another folder with --traces"}).Check(earlier(cpuFile), earlier(memoryFile)); err != nil {
		return nil, err
	}
	writeMemory := func() error {
		return disk.Write(memoryFile, func(w io.Writer) error { return pprof.Lookup("allocs").WriteTo(w, 0) })
	}
	if err := writeMemory(); err != nil {
		return nil, err
	}
	var cpu bytes.Buffer
	return func() error {
		pprof.StopCPUProfile()
		return cmp.Or(disk.WriteBytes(cpuFile, cpu.Bytes()), writeMemory())
	}, pprof.StartCPUProfile(&cpu)
}

// isProfile goes by the compression, which all of Go's profiles have.
func isProfile(path string) bool {
	content, _ := os.ReadFile(path)
	_, err := gzip.NewReader(bytes.NewReader(content))
	return err == nil
}

// reading is one measurement.
type reading struct {
	Wall, CPU time.Duration
	Peak      int64 // resident bytes, sampled every few milliseconds
}

// meter runs work. It first gives idle memory back, so that the peak is not an earlier piece's.
func meter(work func() error) (r reading, err error) {
	debug.FreeOSMemory()
	var sampling sync.WaitGroup
	stop, peak := make(chan struct{}), resident()
	sampling.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-tick:
				peak = max(peak, resident())
			case <-stop:
				return
			}
		}
	})
	start, spent := time.Now(), cpuTime()
	err = work()
	r = reading{Wall: time.Since(start), CPU: cpuTime() - spent}
	close(stop)
	sampling.Wait()
	r.Peak = max(peak, resident())
	return r, err
}

func usage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only for a wrong argument
	return u
}

func cpuTime() time.Duration {
	u := usage()
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// resident is the process's memory now or, where there is no /proc, the most that it has had.
func resident() int64 {
	var size, pages int64
	data, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(data), &size, &pages); err == nil {
		return pages * int64(os.Getpagesize())
	}
	if runtime.GOOS == "darwin" {
		return usage().Maxrss
	}
	return usage().Maxrss << 10
}
