// Package fault makes errors for users: one sentence that keeps its cause, or that marks wrong usage.
package fault

import "fmt"

// This file gives an error a cause that its sentence does not spell out.
//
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
