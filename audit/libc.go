package audit

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
static const char *glibc_version(void) { return gnu_get_libc_version(); }
#else
static const char *glibc_version(void) { return ""; }
#endif
*/
import "C"

import (
	"fmt"
	"os"
	"runtime"
)

// leastGlibc is the minor version that the pinned runtime's wheels are built for, as their manylinux_2_28 says.
const leastGlibc = 28

// checkLibc names a cause that the loader's own error would leave to be guessed.
func (c *checkList) checkLibc() {
	isPinned := os.Getenv("MODBIAS_ORT_LIBRARY") == ""
	if runtime.GOOS == "linux" && isPinned {
		detail, err := judgeGlibc(C.GoString(C.glibc_version()))
		c.note("glibc", detail, err)
	}
}

// judgeGlibc takes a version such as "2.36". That of another C library is empty.
func judgeGlibc(version string) (string, error) {
	const wayOut = "run modbias in a container with a newer glibc, or set MODBIAS_ORT_LIBRARY to an ONNX Runtime that was built for this machine"
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("the pinned runtime needs glibc 2.%d, and this machine has another C library; %s", leastGlibc, wayOut)
	}
	if major == 2 && minor < leastGlibc {
		return "", fmt.Errorf("the pinned runtime needs glibc 2.%d, and this machine has %s; %s", leastGlibc, version, wayOut)
	}
	return fmt.Sprintf("%s, where the pinned runtime needs 2.%d", version, leastGlibc), nil
}
