package opencl

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"unsafe"

	"github.com/kiln-nb/kiln/internal/device"
	"github.com/kiln-nb/kiln/internal/native"
)

// The constants of cl.h that are used here.
const (
	platformName = 0x0902

	deviceType          = 0x1000
	deviceComputeUnits  = 0x1002
	deviceGroupSize     = 0x1004
	deviceGroupSides    = 0x1005
	deviceLargestBuffer = 0x1010
	deviceParameterSize = 0x1017
	deviceFloatConfig   = 0x101b
	deviceMemory        = 0x101f
	deviceLocalMemory   = 0x1023
	deviceLittleEndian  = 0x1026
	deviceAvailable     = 0x1027
	deviceHasCompiler   = 0x1028
	deviceName          = 0x102b
	driverVersion       = 0x102d
	deviceProfile       = 0x102e
	deviceVersion       = 0x102f
	deviceExtensions    = 0x1030
	deviceUnifiedMemory = 0x1035
	deviceSVM           = 0x1053

	typeCPU  = 1 << 1
	typeGPU  = 1 << 2
	typesAll = 0xffffffff

	floatSubnormals     = 1 << 0
	floatRoundsDivision = 1 << 7
	svmFineWithAtomics  = 1<<1 | 1<<3

	queueProfiles      = 1 << 1
	memReadWrite       = 1 << 0
	memCopyHost        = 1 << 5
	memFineWithAtomics = 1<<10 | 1<<11
	migrateNoContents  = 1 << 1

	programBinarySizes = 0x1165
	programBinaries    = 0x1166
	programBuildLog    = 0x1183
	eventState         = 0x11d3
	eventStart         = 0x1282
	eventEnd           = 0x1283

	blocking = 1
)

// A function is one entry point of the loader.
type function struct {
	name    string
	address uintptr
}

// api has the functions of OpenCL 1.2 that are used, and two of 2.0 whose addresses may be zero.
type api struct {
	getPlatformIDs, getPlatformInfo, getDeviceIDs, getDeviceInfo, createContext, createQueue     function
	createBuffer, releaseBuffer, migrate, read, write                                            function
	programFromSource, programFromBinary, build, getBuildInfo, getProgramInfo, releaseProgram    function
	createKernel, setArgument, launch                                                            function
	marker, flush, waitForEvents, getEventInfo, getProfilingInfo, releaseEvent, svmAlloc, setSVM function
}

func loaderNames() []string {
	switch runtime.GOOS {
	case "windows":
		return []string{"OpenCL.dll"}
	case "darwin":
		return []string{"libOpenCL.dylib", "OpenCL.framework/OpenCL"}
	}
	return []string{"libOpenCL.so.1", "libOpenCL.so"}
}

func load() (*api, error) {
	lib, err := native.Open(loaderNames())
	if err != nil {
		return nil, err
	}
	cl := new(api)
	for name, f := range map[string]*function{
		"clGetPlatformIDs": &cl.getPlatformIDs, "clGetPlatformInfo": &cl.getPlatformInfo, "clGetDeviceIDs": &cl.getDeviceIDs,
		"clGetDeviceInfo": &cl.getDeviceInfo, "clCreateContext": &cl.createContext, "clCreateCommandQueue": &cl.createQueue,
		"clCreateBuffer": &cl.createBuffer, "clReleaseMemObject": &cl.releaseBuffer, "clEnqueueMigrateMemObjects": &cl.migrate,
		"clEnqueueReadBuffer": &cl.read, "clEnqueueWriteBuffer": &cl.write,
		"clCreateProgramWithSource": &cl.programFromSource, "clCreateProgramWithBinary": &cl.programFromBinary,
		"clBuildProgram": &cl.build, "clGetProgramBuildInfo": &cl.getBuildInfo, "clGetProgramInfo": &cl.getProgramInfo,
		"clReleaseProgram": &cl.releaseProgram, "clCreateKernel": &cl.createKernel, "clSetKernelArg": &cl.setArgument,
		"clEnqueueNDRangeKernel": &cl.launch, "clEnqueueMarkerWithWaitList": &cl.marker, "clFlush": &cl.flush,
		"clWaitForEvents": &cl.waitForEvents, "clGetEventInfo": &cl.getEventInfo, "clGetEventProfilingInfo": &cl.getProfilingInfo,
		"clReleaseEvent": &cl.releaseEvent, "clSVMAlloc": &cl.svmAlloc, "clSetKernelArgSVMPointer": &cl.setSVM,
	} {
		f.name = name
		if f.address, err = lib.Symbol(name); err != nil && !strings.Contains(name, "SVM") {
			return nil, err
		}
	}
	return cl, nil
}

// call calls a function that returns an error code.
//
//go:uintptrescapes
func (f function) call(args ...uintptr) error { return f.check(int32(native.Call(f.address, args...))) }

// create calls a function that returns an object, and leaves its error code in one more argument.
//
//go:uintptrescapes
func (f function) create(args ...uintptr) (uintptr, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	code := new(int32)
	pinner.Pin(code)
	object := native.Call(f.address, append(args, uintptr(unsafe.Pointer(code)))...)
	return object, f.check(*code)
}

// release gives up an object. That fails only for one that was never held.
func (f function) release(object uintptr) { native.Call(f.address, object) }

// query calls one of the clGet...Info functions, whose arguments begin with those given. A failure gives nothing.
func (f function) query(args ...uintptr) []byte {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	size := new(uintptr)
	pinner.Pin(size)
	if f.call(append(args, 0, 0, uintptr(unsafe.Pointer(size)))...) != nil || *size == 0 {
		return nil
	}
	answer := make([]byte, *size)
	pinner.Pin(&answer[0])
	if f.call(append(args, *size, uintptr(unsafe.Pointer(&answer[0])), 0)...) != nil {
		return nil
	}
	return answer
}

func (f function) text(args ...uintptr) string {
	return strings.Trim(string(f.query(args...)), "\x00 \n")
}

// number gives the first, if the answer is a list of sizes.
func (f function) number(args ...uintptr) (n int) {
	for i, b := range f.query(args...) {
		n |= int(b) << (8 * i)
	}
	return n
}

const queueLost = -36

func (f function) check(code int32) error {
	if code == 0 {
		return nil
	}
	cause := cmp.Or(causes[code], "the driver refused a request, by a bug in Kiln or in itself")
	err := fmt.Errorf("OpenCL: %s (error %d from %s)", cause, code, f.name)
	if code == queueLost {
		return fmt.Errorf("%w; %w", err, device.ErrLost)
	}
	return err
}

var causes = map[int32]string{
	-1:        "the driver found no device",
	-2:        "the device is in use by another program, or has been lost",
	-3:        "the driver has no compiler",
	-4:        "the device is out of memory",
	-5:        "the device ran out of memory or registers, or a kernel crashed",
	-6:        "the driver is out of the host's memory",
	-11:       "the driver could not compile a kernel",
	-14:       "an earlier kernel or copy failed",
	queueLost: "the device's queue has been lost, as after a kernel that crashed or ran too long",
	-54:       "the device cannot run so large a work group of this kernel",
	-55:       "the device cannot run so large a work group of this kernel",
	-61:       "the device cannot make a buffer of that size",
	-1001:     "no driver is installed",
	-9999:     "NVIDIA's driver met a fault, such as a kernel's illegal address",
}
