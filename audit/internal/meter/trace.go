package meter

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"runtime/pprof"

	"github.com/modality-bias-eval/modbias/internal/atomicfile"
)

// Trace starts Go's profiler. stop writes cpu.pprof and memory.pprof into dir, which it makes at once.
func Trace(dir string) (stop func() error, err error) {
	memory := func() error {
		return atomicfile.Write(filepath.Join(dir, "memory.pprof"), func(w io.Writer) error { return pprof.Lookup("allocs").WriteTo(w, 0) })
	}
	var cpu bytes.Buffer
	if err = memory(); err == nil {
		err = pprof.StartCPUProfile(&cpu)
	}
	return func() error {
		pprof.StopCPUProfile()
		return cmp.Or(atomicfile.WriteBytes(filepath.Join(dir, "cpu.pprof"), cpu.Bytes()), memory())
	}, err
}
