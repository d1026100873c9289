package fault

import (
	"errors"
	"io"
	"io/fs"
	"testing"
)

func TestTheCauseIsFoundAndNotPrinted(t *testing.T) {
	err := Errorf(fs.ErrNotExist, "%s: %w", "data.csv", io.EOF)
	if err.Error() != "data.csv: EOF" || !errors.Is(err, fs.ErrNotExist) || !errors.Is(err, io.EOF) || errors.Is(err, fs.ErrExist) {
		t.Errorf("got %#v", err)
	}
}
