package table

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

func wantCause(t *testing.T, path string, cause error) {
	t.Helper()
	if _, _, err := read(path); !errors.Is(err, cause) {
		t.Errorf("%s gives %q, without the cause %q", path, err, cause)
	}
}

func TestAMissingFileKeepsItsCause(t *testing.T) {
	wantCause(t, filepath.Join(t.TempDir(), "absent.csv"), fs.ErrNotExist)
}

func TestAForbiddenFileKeepsItsCause(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may read any file")
	}
	path := kit.Write(t, t.TempDir(), "data.csv", "id,text,label\n")
	kit.OK(t, os.Chmod(path, 0))
	wantCause(t, path, fs.ErrPermission)
}

func TestACutFileIsNotTakenForAWholeOne(t *testing.T) {
	wantCause(t, kit.Write(t, t.TempDir(), "data.json", `[{"id": 1, "text": "a", "label": 0},`), io.ErrUnexpectedEOF)
}

func TestOnlyAFileWithoutContentIsEmpty(t *testing.T) {
	for _, name := range []string{"data.csv", "data.json"} {
		for _, content := range []string{"", " \r\n\t\n", "\uFEFF", "\uFEFF\n", "\xFF\xFE", "\xFE\xFF"} {
			wantCause(t, kit.Write(t, t.TempDir(), name, content), ErrEmpty)
		}
	}
	for _, content := range []string{"id,text,label\n", "[]", "<html>"} {
		if _, _, err := readText(t, content); errors.Is(err, ErrEmpty) {
			t.Errorf("%q counts as empty", content)
		}
	}
}
