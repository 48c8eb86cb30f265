package webgpu

import (
	"reflect"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/devices/internal/headertest"
)

func TestConstantsAreThoseOfTheHeaders(t *testing.T) {
	headertest.Check(t, "wgpu.h", headertest.Facts{
		"WGPUSType_ShaderSourceWGSL": typeShaderSourceWGSL, "WGPUSType_InstanceExtras": typeInstanceExtras,
		"WGPUBackendType_D3D12": backendD3D12, "WGPUBackendType_Metal": backendMetal, "WGPUBackendType_Vulkan": backendVulkan,
		"WGPUAdapterType_DiscreteGPU": adapterDiscrete, "WGPUAdapterType_IntegratedGPU": adapterIntegrated,
		"WGPUAdapterType_CPU": adapterCPU, "WGPUAdapterType_Unknown": adapterUnknown,
		"WGPUFeatureName_TimestampQuery": featureTimestamps, "WGPUQueryType_Timestamp": queryTimestamp,
		"WGPUBufferUsage_MapRead": usageMapRead, "WGPUBufferUsage_CopySrc": usageCopyFrom, "WGPUBufferUsage_CopyDst": usageCopyTo,
		"WGPUBufferUsage_Uniform": usageUniform, "WGPUBufferUsage_Storage": usageStorage, "WGPUBufferUsage_QueryResolve": usageQueryResolve,
		"WGPUMapMode_Read": mapRead, "WGPUCallbackMode_AllowProcessEvents": whenEventsAreRun,
		"WGPURequestDeviceStatus_Success": statusSuccess, "WGPUMapAsyncStatus_Success": statusSuccess,
		"WGPUErrorType_OutOfMemory": errorOutOfMemory, "WGPUInstanceFlag_DiscardHalLabels": discardLabels,

		"WGPUInstanceBackend_Vulkan | WGPUInstanceBackend_Metal | WGPUInstanceBackend_DX12": primaryBackends,
	})
}

func TestStructsAreLaidOutAsInTheHeaders(t *testing.T) {
	facts := headertest.Facts{}
	// Each has its name in C, and then that of each field that is not blank.
	for mirror, names := range map[any]string{
		stringView{}:          "StringView data length",
		chain{}:               "ChainedStruct sType",
		callbackInfo{}:        "BufferMapCallbackInfo mode callback",
		instanceDescriptor{}:  "InstanceDescriptor nextInChain",
		instanceExtras{}:      "InstanceExtras chain backends flags",
		adapterInfo{}:         "AdapterInfo vendor device description backendType adapterType",
		deviceDescriptor{}:    "DeviceDescriptor requiredFeatureCount requiredFeatures requiredLimits deviceLostCallbackInfo uncapturedErrorCallbackInfo.callback",
		bufferDescriptor{}:    "BufferDescriptor usage size",
		shaderDescriptor{}:    "ShaderModuleDescriptor nextInChain",
		shaderSource{}:        "ShaderSourceWGSL chain code",
		pipelineDescriptor{}:  "ComputePipelineDescriptor compute.module compute.entryPoint",
		bindGroupDescriptor{}: "BindGroupDescriptor layout entryCount entries",
		binding{}:             "BindGroupEntry binding buffer offset size",
		querySetDescriptor{}:  "QuerySetDescriptor type count",
		passDescriptor{}:      "ComputePassDescriptor timestampWrites",
		timestampWrites{}:     "ComputePassTimestampWrites querySet beginningOfPassWriteIndex endOfPassWriteIndex",
		limits{}: `Limits maxBindingsPerBindGroup maxStorageBuffersPerShaderStage maxUniformBufferBindingSize
			maxStorageBufferBindingSize minUniformBufferOffsetAlignment maxBufferSize maxComputeWorkgroupStorageSize
			maxComputeInvocationsPerWorkgroup maxComputeWorkgroupSizeX maxComputeWorkgroupsPerDimension`,
	} {
		layout, words := reflect.TypeOf(mirror), strings.Fields(names)
		name, members := "WGPU"+words[0], words[1:]
		facts["sizeof("+name+")"] = layout.Size()
		for field := range layout.Fields() {
			if field.Name != "_" {
				facts["offsetof("+name+", "+members[0]+")"], members = field.Offset, members[1:]
			}
		}
	}
	headertest.Check(t, "wgpu.h", facts)
}
