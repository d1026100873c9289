package audit

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"runtime/pprof"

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
