package opencl

import (
	"testing"

	"github.com/kiln-nb/kiln/devices/internal/headertest"
)

func TestConstantsAreThoseOfTheHeader(t *testing.T) {
	headertest.Check(t, "CL/cl.h", headertest.Facts{
		"CL_PLATFORM_NAME": platformName, "CL_DEVICE_TYPE": deviceType, "CL_DEVICE_MAX_COMPUTE_UNITS": deviceComputeUnits,
		"CL_DEVICE_MAX_WORK_GROUP_SIZE": deviceGroupSize, "CL_DEVICE_MAX_WORK_ITEM_SIZES": deviceGroupSides,
		"CL_DEVICE_MAX_MEM_ALLOC_SIZE": deviceLargestBuffer, "CL_DEVICE_MAX_PARAMETER_SIZE": deviceParameterSize,
		"CL_DEVICE_SINGLE_FP_CONFIG": deviceFloatConfig, "CL_DEVICE_GLOBAL_MEM_SIZE": deviceMemory,
		"CL_DEVICE_LOCAL_MEM_SIZE": deviceLocalMemory, "CL_DEVICE_ENDIAN_LITTLE": deviceLittleEndian,
		"CL_DEVICE_AVAILABLE": deviceAvailable, "CL_DEVICE_COMPILER_AVAILABLE": deviceHasCompiler, "CL_DEVICE_NAME": deviceName,
		"CL_DRIVER_VERSION": driverVersion, "CL_DEVICE_PROFILE": deviceProfile, "CL_DEVICE_VERSION": deviceVersion,
		"CL_DEVICE_EXTENSIONS": deviceExtensions, "CL_DEVICE_HOST_UNIFIED_MEMORY": deviceUnifiedMemory, "CL_DEVICE_SVM_CAPABILITIES": deviceSVM,

		"CL_DEVICE_TYPE_CPU": typeCPU, "CL_DEVICE_TYPE_GPU": typeGPU, "CL_DEVICE_TYPE_ALL": typesAll,
		"CL_FP_DENORM": floatSubnormals, "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT": floatRoundsDivision,
		"CL_QUEUE_PROFILING_ENABLE": queueProfiles, "CL_MEM_READ_WRITE": memReadWrite, "CL_MEM_COPY_HOST_PTR": memCopyHost,
		"CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED": migrateNoContents, "CL_BLOCKING": blocking, "CL_INVALID_COMMAND_QUEUE": queueLost,
		"CL_PROGRAM_BINARY_SIZES": programBinarySizes, "CL_PROGRAM_BINARIES": programBinaries, "CL_PROGRAM_BUILD_LOG": programBuildLog,
		"CL_EVENT_COMMAND_EXECUTION_STATUS": eventState, "CL_PROFILING_COMMAND_START": eventStart, "CL_PROFILING_COMMAND_END": eventEnd,

		"CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS": svmFineWithAtomics,
		"CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS":       memFineWithAtomics,
	})
}
