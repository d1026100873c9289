package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// UsageError is a wrong flag or argument.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// Usagef formats an Error.
func Usagef(format string, args ...any) error { return UsageError(fmt.Sprintf(format, args...)) }

// OneOf checks that a flag's value is among the allowed ones.
func OneOf(flag, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return Usagef("%s %q is not known; use one of %s", flag, value, strings.Join(allowed, ", "))
}

// IsUsage tells whether an error is, or was caused by, an Error.
func IsUsage(err error) bool {
	_, wrong := errors.AsType[UsageError](err)
	return wrong
}
