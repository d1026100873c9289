package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

// abortOnCrash makes a crash end in SIGABRT, which a shell reports as 134. Go would exit with 2, which job schedulers
// take for wrong usage. It still does as a container's process 1, which cannot signal itself.
func abortOnCrash() {
	debug.SetTraceback("crash")
	// A core dump would hold the whole model, and is written only for someone who has asked Go for one.
	if os.Getenv("GOTRACEBACK") != "crash" {
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // a limit can always be lowered
	}
}
