package mpi

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"unsafe"
)

// A handle is one of MPI's predefined objects. MPICH's ABI fixes a number for it, and Open MPI exports a variable.
type handle struct {
	mpich   uintptr
	openMPI string
}

var (
	commWorld    = &handle{0x44000000, "ompi_mpi_comm_world"}
	errorsReturn = &handle{0x54000001, "ompi_mpi_errors_return"}
	opSum        = &handle{0x58000003, "ompi_mpi_op_sum"}
	typeByte     = &handle{0x4c00010d, "ompi_mpi_byte"}
)

// A Number is a type that MPI adds. Integers wrap, so the unsigned types serve for the signed too.
type Number struct {
	handle
	size int
}

// The types that Sum takes.
var (
	Float32 = &Number{handle{0x4c00040a, "ompi_mpi_float"}, 4}
	Float64 = &Number{handle{0x4c00080b, "ompi_mpi_double"}, 8}
	Uint32  = &Number{handle{0x4c00043d, "ompi_mpi_uint32_t"}, 4}
	Uint64  = &Number{handle{0x4c00083e, "ompi_mpi_uint64_t"}, 8}
)

// An abi is what else differs between the two families of libraries.
type abi struct {
	name, cure         string
	files              []string
	inPlace, anySource int
	sourceAt           int // which of an MPI_Status's ints is MPI_SOURCE
}

var (
	mpich = &abi{
		name: "MPICH", cure: "apt install mpich", inPlace: -1, anySource: -2, sourceAt: 2,
		files: []string{"libmpi.so.12", "libmpich.so.12", "libmpi.12.dylib"},
	}
	openMPI = &abi{
		name: "Open MPI", cure: "apt install openmpi-bin", inPlace: 1, anySource: -1, sourceAt: 0,
		files: []string{"libmpi.so.40", "libmpi.40.dylib"},
	}
)

const threadSerialized = 2

// A status has room for either MPI_Status.
type status [8]int32

// A library is a loaded MPI. Any goroutine may call it.
type library struct {
	*abi
	path    string
	loaded  uintptr
	handles map[*handle]uintptr
	yield   uintptr // sched_yield

	calling   sync.Mutex
	functions map[string]uintptr
	finalized bool
}

func (a *abi) open() (*library, error) {
	problem := fmt.Errorf("%s's library, %s, was not found; install it (%s), or name its folder in KILN_LIBRARY_PATH", a.name, a.files[0], a.cure)
	for _, folder := range libraryFolders() {
		for _, file := range a.files {
			path := filepath.Join(folder, file)
			loaded, err := load(path)
			if err == nil {
				return a.bind(path, loaded)
			}
			if _, absent := os.Stat(path); absent == nil && folder != "" {
				problem = fmt.Errorf("cannot load %s: %w", path, err)
			}
		}
	}
	return nil, problem
}

// libraryFolders puts the launcher's own folder before the system's, which is "", as a library must suit its launcher.
func libraryFolders() (folders []string) {
	for _, folder := range filepath.SplitList(os.Getenv("KILN_LIBRARY_PATH")) {
		if folder == "only" {
			return folders
		}
		if absolute, err := filepath.Abs(folder); err == nil && folder != "" {
			folders = append(folders, absolute)
		}
	}
	onPath, _ := exec.LookPath("mpirun")
	for _, launcher := range []string{fmt.Sprintf("/proc/%d/exe", os.Getppid()), onPath} {
		if program, err := filepath.EvalSymlinks(launcher); err == nil && filepath.IsAbs(program) {
			folders = append(folders, filepath.Join(program, "../../lib"))
		}
	}
	return append(folders, "")
}

func (a *abi) bind(path string, loaded uintptr) (l *library, err error) {
	l = &library{abi: a, path: path, loaded: loaded, handles: map[*handle]uintptr{}, functions: map[string]uintptr{}}
	for _, h := range []*handle{commWorld, errorsReturn, opSum, typeByte, &Float32.handle, &Float64.handle, &Uint32.handle, &Uint64.handle} {
		if l.handles[h] = h.mpich; a == openMPI {
			if l.handles[h], err = symbol(loaded, h.openMPI); err != nil {
				return nil, fmt.Errorf("%s is not Open MPI's: %w", path, err)
			}
		}
	}
	l.yield, err = symbol(loaded, "sched_yield")
	return l, err
}

// call calls an MPI function. A pointer to Go memory must be converted in the argument list itself.
//
//go:uintptrescapes
func (l *library) call(name string, args ...uintptr) error {
	l.calling.Lock()
	defer l.calling.Unlock()
	if l.finalized {
		return errFinished
	}
	l.finalized = name == "MPI_Finalize"
	if l.functions[name] == 0 {
		address, err := symbol(l.loaded, name)
		if err != nil {
			return fmt.Errorf("%s has no %s; Kiln needs MPI 3.0 or later", l.path, name)
		}
		l.functions[name] = address
	}
	if code := int32(invoke(l.functions[name], args...)); code != 0 {
		return fmt.Errorf("%s failed: %s", name, l.explain(code))
	}
	return nil
}

func (l *library) explain(code int32) string {
	text, length := make([]byte, 1024), new(int32) // MPI_MAX_ERROR_STRING is at most 512
	if address, err := symbol(l.loaded, "MPI_Error_string"); err == nil {
		invoke(address, uintptr(code), uintptr(unsafe.Pointer(&text[0])), uintptr(unsafe.Pointer(length)))
	}
	return strings.TrimSpace(fmt.Sprintf("error %d %s", code, bytes.TrimRight(text, "\x00")))
}
