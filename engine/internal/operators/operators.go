// Package operators adds operators of our own to ONNX Runtime, on which int8 spends most of its time. Package
// graph, in rounding.go, explains their arithmetic. They are in C because the runtime calls them from its own threads.
package operators

/*
#cgo CFLAGS: -O3 -std=c11 -D_GNU_SOURCE
#cgo linux LDFLAGS: -ldl -lm
#include <stdlib.h>
#include "operators.h"
*/
import "C"

import (
	"errors"
	"unsafe"
)

// Register introduces the operators to the runtime that has been loaded from a library. It must precede Offer.
func Register(library string) error {
	path := C.CString(library)
	defer C.free(unsafe.Pointer(path))
	return asError(C.register_operators(path))
}

// Offer lets a session's graph use the operators. options is the runtime's OrtSessionOptions.
func Offer(options unsafe.Pointer) error { return asError(C.offer_operators(options)) }

func asError(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(message))
	return errors.New(C.GoString(message))
}
