// Package progress shows how far long work has come, with its rate and the time left.
// Everything here takes a nil writer to mean silence.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Bytes is the unit of downloads.
const Bytes = "bytes"

const (
	quietFor = time.Second      // work that ends sooner shows nothing
	logEvery = 15 * time.Second // between lines, when the writer is no terminal
)

// writing lets one goroutine at a time use a log, which may be a plain buffer.
var writing sync.Mutex

// Note writes one line. It is safe to call from several goroutines.
func Note(w io.Writer, format string, args ...any) {
	if w == nil {
		return
	}
	writing.Lock()
	defer writing.Unlock()
	fmt.Fprintf(w, format+"\n", args...)
}

// Task is one piece of long work. It draws a bar on a terminal and writes plain lines to a log.
// Its methods are safe to call from several goroutines.
type Task struct {
	w           io.Writer
	label, unit string
	total       int64
	start       time.Time

	mu     sync.Mutex
	done   int64
	logged time.Time
	bar    *progressbar.ProgressBar
}

// Start begins a task of total units.
func Start(w io.Writer, label string, total int64, unit string) *Task {
	t := &Task{w: w, label: label, unit: unit, total: total, start: time.Now()}
	if f, ok := w.(*os.File); ok && total > 0 && term.IsTerminal(int(f.Fd())) {
		t.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label), progressbar.OptionSetWidth(20),
			progressbar.OptionShowCount(), progressbar.OptionShowBytes(unit == Bytes), rate(unit),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return t
}

func rate(unit string) progressbar.Option {
	return func(bar *progressbar.ProgressBar) {
		if unit != Bytes {
			progressbar.OptionShowIts()(bar)
			progressbar.OptionSetItsString(unit)(bar)
		}
	}
}

// Add counts n more units as done. A negative n takes work back.
func (t *Task) Add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done += int64(n)
	elapsed := time.Since(t.start)
	switch {
	case t.w == nil || elapsed < quietFor:
	case t.bar != nil:
		_ = t.bar.Set64(t.done)
	case t.done > 0 && t.done < t.total && time.Since(t.logged) >= logEvery:
		t.logged = time.Now()
		left := time.Duration(float64(elapsed) * float64(t.total-t.done) / float64(t.done))
		Note(t.w, "%s: %s, %s left", t.label, t.status(elapsed), left.Round(time.Second))
	}
}

// Write counts bytes, so that a task can stand in an io.MultiWriter.
func (t *Task) Write(p []byte) (int, error) {
	t.Add(len(p))
	return len(p), nil
}

// End closes the task, finished or not.
func (t *Task) End() {
	t.mu.Lock()
	defer t.mu.Unlock()
	elapsed := time.Since(t.start)
	if elapsed < quietFor {
		return
	}
	if t.bar != nil {
		_ = t.bar.Clear()
	}
	if t.done > 0 && t.done >= t.total {
		Note(t.w, "%s: %s, took %s", t.label, t.status(elapsed), elapsed.Round(time.Second))
	}
}

func (t *Task) status(elapsed time.Duration) string {
	done, total, unit := float64(t.done), float64(max(t.total, t.done)), t.unit
	if unit == Bytes {
		done, total, unit = done/1e6, total/1e6, "MB"
	}
	return fmt.Sprintf("%.0f/%.0f %s, %.1f %s/s", done, total, unit, done/elapsed.Seconds(), unit)
}
