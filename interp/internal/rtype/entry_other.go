//go:build !(amd64 && (linux || darwin))

package rtype

import (
	"reflect"
	"unsafe"
)

func entryPoint(reflect.Value) unsafe.Pointer { return nil }
