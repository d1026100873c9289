package audit

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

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
