package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Explain words a failure to write path, without the temporary name that the system's error carries.
func Explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return &writeError{path, err}
}

// Blame makes a failure to write a file in a staging folder speak of the path that it was meant for.
func Blame(err error, path string) error {
	if e, ok := errors.AsType[*writeError](err); ok {
		return &writeError{path, e.cause}
	}
	return err
}

type writeError struct {
	path  string
	cause error
}

func (e *writeError) Error() string {
	wayOut := "choose another place"
	switch {
	case errors.Is(e.cause, fs.ErrPermission):
		wayOut = "get permission to write there or choose another place"
	case errors.Is(e.cause, syscall.ENOSPC), errors.Is(e.cause, syscall.EDQUOT), errors.Is(e.cause, syscall.EFBIG):
		wayOut = "make room or choose another place"
	}
	return fmt.Sprintf("cannot write %s: %v; %s, then run the same command again", e.path, e.cause, wayOut)
}

func (e *writeError) Unwrap() error { return e.cause }
