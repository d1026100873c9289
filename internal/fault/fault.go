// Package fault makes errors for users: one sentence that keeps its cause, or that marks wrong usage.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Errors here are sentences for the user, such as "data.csv: there is no such file; check the path". A program
// needs the cause behind the sentence, but %w would also print it.

// Errorf is fmt.Errorf for an error in which errors.Is and errors.As also find cause. cause may be nil.
func Errorf(cause error, format string, args ...any) error {
	sentence := fmt.Errorf(format, args...)
	if cause == nil {
		return sentence
	}
	return &caused{sentence, cause}
}

type caused struct{ sentence, cause error }

func (e *caused) Error() string   { return e.sentence.Error() }
func (e *caused) Unwrap() []error { return []error{e.sentence, e.cause} }

// UsageError is a wrong flag or argument.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Usagef formats a UsageError.
func Usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// OneOf checks that a flag's value is among the allowed ones.
func OneOf(flag, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return Usagef("%s %q is not known; use one of %s", flag, value, strings.Join(allowed, ", "))
}

// IsUsage tells whether an error is, or was caused by, a UsageError.
func IsUsage(err error) bool {
	_, wrong := errors.AsType[UsageError](err)
	return wrong
}
