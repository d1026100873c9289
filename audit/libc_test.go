package audit

import (
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func TestAnOldCLibraryIsAFault(t *testing.T) {
	for _, version := range []string{"2.28", "2.36", "2.40.9000"} {
		kit.WantText(t, kit.Must(judgeGlibc(version))(t), version, "needs 2.28")
	}
	for version, want := range map[string]string{"2.17": "has 2.17", "2.9": "has 2.9", "": "another C library"} {
		_, err := judgeGlibc(version)
		kit.WantError(t, err, "needs glibc 2.28", want, "MODBIAS_ORT_LIBRARY")
	}
}
