// Package usage marks errors in how the program was called, as opposed to errors in what it was given to read.
package usage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Error is a wrong flag or argument.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an Error.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// OneOf checks that a flag's value is among the allowed ones.
func OneOf(flag, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return Errorf("%s %q is not known; use one of %s", flag, value, strings.Join(allowed, ", "))
}

// Wrong tells whether an error is, or was caused by, an Error.
func Wrong(err error) bool {
	_, wrong := errors.AsType[Error](err)
	return wrong
}
