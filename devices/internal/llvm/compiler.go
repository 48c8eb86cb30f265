package llvm

import (
	"bytes"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/native"
)

// Kiln's passes have already vectorised and simplified, so more of LLVM's would add compile time and little else.
// They leave in a loop what a branch computes, which licm takes out.
const kernelPipeline = "function(mem2reg,early-cse,loop-mssa(licm))"

// A program has been through none of Kiln's passes.
const programPipeline = "default<O1>"

// Members of the C API's enumerations.
const (
	returnStatus = 2 // LLVMVerifierFailureAction
	optimiseLess = 1 // LLVMCodeGenOptLevel
	relocStatic  = 1 // LLVMRelocMode
	relocPIC     = 2
	modelSmall   = 3 // LLVMCodeModel
	modelLarge   = 6
	objectFile   = 1 // LLVMCodeGenFileType
)

// A compiler turns the text of a module into an object file. It may do several at once.
type compiler struct {
	*library
	triple, processor, pipeline string
}

// addressing returns how code finds its constants. On Linux, LLVM maps the two apart,
// and a large tensor may lie between them, so no offset of 32 bits will do.
func addressing() (reloc, model uintptr) {
	if runtime.GOOS == "darwin" {
		return relocPIC, modelSmall
	}
	return relocStatic, modelLarge
}

// identity returns all that an object file depends on besides its text.
func (c compiler) identity() string {
	reloc, model := addressing()
	return fmt.Sprintln("LLVM", c.version, c.Path(), c.triple, c.processor, c.pipeline, optimiseLess, reloc, model)
}

func (c compiler) compile(text string) (object []byte, err error) {
	err = c.guard(func() error {
		var module, target, message uintptr
		context := c.call("LLVMContextCreate")
		defer c.call("LLVMContextDispose", context) // and the module with it
		c.call("LLVMContextSetDiagnosticHandler", context, handlers().diagnostic, 0)

		failed := c.call("LLVMParseIRInContext", context, c.buffer([]byte(text)), uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&message)))
		if err := c.verdict(failed, &message); err != nil {
			return err
		}
		failed = c.call("LLVMVerifyModule", module, returnStatus, uintptr(unsafe.Pointer(&message)))
		if err := c.verdict(failed, &message); err != nil {
			return err
		}
		triple := native.CString(c.triple)
		failed = c.call("LLVMGetTargetFromTriple", uintptr(unsafe.Pointer(triple)), uintptr(unsafe.Pointer(&target)), uintptr(unsafe.Pointer(&message)))
		if err := c.verdict(failed, &message); err != nil {
			return err
		}
		reloc, model := addressing()
		machine := c.call("LLVMCreateTargetMachine", target, uintptr(unsafe.Pointer(triple)),
			uintptr(unsafe.Pointer(native.CString(c.processor))), uintptr(unsafe.Pointer(native.CString(""))), optimiseLess, reloc, model)
		defer c.call("LLVMDisposeTargetMachine", machine)
		c.call("LLVMSetTarget", module, uintptr(unsafe.Pointer(triple)))
		if err := c.optimise(module, machine); err != nil {
			return err
		}
		object, err = c.emit(module, machine)
		return err
	})
	return object, err
}

func (c compiler) optimise(module, machine uintptr) error {
	layout := c.call("LLVMCreateTargetDataLayout", machine)
	defer c.call("LLVMDisposeTargetData", layout)
	c.call("LLVMSetModuleDataLayout", module, layout)
	options := c.call("LLVMCreatePassBuilderOptions")
	defer c.call("LLVMDisposePassBuilderOptions", options)
	return c.failure(c.call("LLVMRunPasses", module, uintptr(unsafe.Pointer(native.CString(c.pipeline))), machine, options))
}

func (c compiler) emit(module, machine uintptr) ([]byte, error) {
	var buffer, message uintptr
	failed := c.call("LLVMTargetMachineEmitToMemoryBuffer", machine, module, objectFile, uintptr(unsafe.Pointer(&message)), uintptr(unsafe.Pointer(&buffer)))
	if err := c.verdict(failed, &message); err != nil {
		return nil, err
	}
	defer c.call("LLVMDisposeMemoryBuffer", buffer)
	start := native.Pointer[byte](c.call("LLVMGetBufferStart", buffer))
	return bytes.Clone(unsafe.Slice(start, c.call("LLVMGetBufferSize", buffer))), nil
}
