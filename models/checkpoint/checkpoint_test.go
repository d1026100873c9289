package checkpoint

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	kit "github.com/modality-bias-eval/modbias/internal/testkit"
)

// Package models compares what is read from these with transformers.
const (
	zipped = "../testdata/checkpoints/openai/pytorch_model.bin"
	stream = "../testdata/checkpoints/siglip/pytorch_model-00002-of-00002.bin"
)

func TestAPickleThatNamesCodeIsRefused(t *testing.T) {
	dir := t.TempDir()
	mark := filepath.Join(dir, "ran")
	call := []byte("cos\nsystem\n(S'touch " + mark + "'\ntR.")
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	kit.Must(kit.Must(w.CreateHeader(&zip.FileHeader{Name: "archive/data.pkl"}))(t).Write(call))(t)
	kit.OK(t, w.Close())
	for _, content := range [][]byte{call, archive.Bytes()} {
		_, err := Open(kit.Write(t, dir, "pytorch_model.bin", content))
		kit.WantError(t, err, "pytorch_model.bin", `"os.system"`, "nothing in it was run")
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the command ran")
	}
}

func TestACutPyTorchFileIsRefused(t *testing.T) {
	for _, path := range []string{zipped, stream} {
		content := kit.Read(t, path)
		kit.OK(t, readPyTorch(content, catalogue{}))
		for length := 1; length < len(content); length += 1 + length/20 {
			if readPyTorch(content[:length], catalogue{}) == nil {
				t.Fatalf("%s cut to %d bytes was read", path, length)
			}
		}
	}
}

func TestALengthPastTheEndIsNotAllocated(t *testing.T) {
	for _, opcode := range []byte(lengthOf8) {
		kit.WantError(t, readPyTorch([]byte{opcode, 0, 0, 0, 0, 0, 0x10, 0, 0}, catalogue{}), "is cut short")
	}
}

func TestViewsStayInsideTheirStorage(t *testing.T) {
	six := &storage{elementType{"U8", 1}, []byte{0, 1, 2, 3, 4, 5}}
	if v := (view{six, 1, []int{2, 2}, []int{1, 3}}); !v.inBounds() || !bytes.Equal(v.rowMajor(), []byte{1, 4, 2, 5}) {
		t.Errorf("a transposed view gives %v", v.rowMajor())
	}
	for _, v := range []view{
		{six, 2, []int{2, 2}, []int{1, 3}}, {six, -1, []int{1}, []int{1}}, {six, 0, []int{2}, []int{-1}},
		{six, 0, []int{1 << 40, 1 << 40}, []int{0, 0}}, {six, 0, []int{1 << 32, 2}, []int{1 << 32, 1}},
	} {
		if v.inBounds() {
			t.Errorf("%+v counts as in bounds", v)
		}
	}
}

func TestAnIndexNamesOnlyFilesBesideIt(t *testing.T) {
	for content, want := range map[string]string{
		`{"weight_map": {"a": "../other.safetensors"}}`: "is not a weights file beside it",
		`{}`: "is not an index of weights",
	} {
		_, err := Shards(kit.Write(t, t.TempDir(), "model.safetensors.index.json", content))
		kit.WantError(t, err, want)
	}
}

func FuzzPyTorch(f *testing.F) {
	f.Add(kit.Read(f, stream))
	f.Fuzz(func(t *testing.T, content []byte) {
		found := catalogue{}
		if readPyTorch(content, found) != nil {
			return
		}
		for name, tensor := range found {
			if !slices.Contains(tensor.shape, 0) && len(tensor.data()) > len(content) {
				t.Errorf("%s is larger than its file", name)
			}
		}
	})
}
