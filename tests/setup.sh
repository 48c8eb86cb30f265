# shellcheck shell=bash
# Sourced by the scripts in this folder. Installs what they need and do not find, and exports:
#   KILN_TEST_PYTHON  a Python with Jupyter, NumPy, PyTorch, Numba, safetensors, Pillow and mypy
#   KILN_TEST_LINTER  golangci-lint
#   KILN_TEST_RELEASER GoReleaser
#   KILN_TEST_CUDA    a folder with CUDA's include/ and lib/stubs/
#   KILN_TEST_HEADERS a folder with the headers of OpenCL and wgpu-native
#   KILN_TEST_MPIRUN  MPICH's mpirun, unless it is set already
#   KILN_TEST_DEVICES the devices whose absence is a failure, unless it is set already
#   KILN_LIBRARY_PATH with wgpu-native and NVRTC added

# Finding a Python's modules is quick; importing them takes seconds.
kiln_setup_has() {
	"$1" -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' "${@:2}" 2>/dev/null
}

kiln_setup_python() {
	local env=$1 common=(jupyterlab jupyterlab_widgets nbconvert papermill jupyter_kernel_test ipykernel numpy numba safetensors mypy)
	kiln_setup_has "$KILN_TEST_PYTHON" "${common[@]}" PIL torch && return

	echo "Installing the Python tools into $env" >&2
	if command -v micromamba >/dev/null && [ ! -e "$env/pyvenv.cfg" ]; then
		local action=install
		[ -d "$env/conda-meta" ] || action=create
		micromamba "$action" --yes --quiet --prefix "$env" --override-channels --channel conda-forge \
			python=3.12 "${common[@]}" pillow pytorch-cpu golangci-lint
	else
		[ -x "$KILN_TEST_PYTHON" ] || python3 -c 'import ensurepip' 2>/dev/null || kiln_setup_apt python3-venv || return
		[ -x "$KILN_TEST_PYTHON" ] || python3 -m venv "$env" || return
		"$KILN_TEST_PYTHON" -m pip install --quiet "${common[@]}" pillow torch
	fi
}

kiln_setup_apt() {
	if ! command -v apt-get >/dev/null; then
		echo "The tests need what Debian's $* hold, and there is no apt-get to install that." >&2
		return 1
	fi
	echo "Installing Debian's $*" >&2
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
	[ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
	"${apt[@]}" update && "${apt[@]}" install --yes --no-install-recommends "$@"
}

# Installs in one go each package whose files are missing. PoCL and lavapipe bring a libLLVM with them.
kiln_setup_system() {
	local missing=()
	# For the CPU device and the race detector.
	command -v "$(go env CC)" >/dev/null || missing+=(build-essential)
	command -v "$KILN_TEST_MPIRUN" >/dev/null || missing+=(mpich)
	if [ "$(go env GOHOSTARCH)" != arm64 ]; then
		command -v qemu-aarch64 >/dev/null || missing+=(qemu-user)
		command -v aarch64-linux-gnu-gcc >/dev/null || missing+=(gcc-aarch64-linux-gnu)
		[ -e /usr/aarch64-linux-gnu/include/stdint.h ] || missing+=(libc6-dev-arm64-cross)
	fi
	command -v git >/dev/null || missing+=(git)
	[ -d /usr/share/datasets/fashion-mnist ] || missing+=(dataset-fashion-mnist)
	command -v chromium >/dev/null || missing+=(chromium)
	[ -d /usr/share/fonts/truetype/dejavu ] || missing+=(fonts-dejavu-core)
	[ -d /usr/share/fonts/truetype/liberation ] || missing+=(fonts-liberation)
	if [[ $KILN_TEST_DEVICES =~ OPENCL|LLVM ]] && ! compgen -G '/etc/OpenCL/vendors/pocl*' >/dev/null; then
		missing+=(pocl-opencl-icd ocl-icd-libopencl1)
	fi
	if [[ $KILN_TEST_DEVICES = *WEBGPU* ]] && ! compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null; then
		missing+=(mesa-vulkan-drivers libvulkan1)
	fi
	[ ${#missing[@]} = 0 ] || kiln_setup_apt "${missing[@]}"
}

# These have an environment of their own, as they would hold back the versions of the Python tools.
kiln_setup_libraries() {
	local env=$1 packages=(wgpu-native=27 cuda-version=12.9 cuda-nvrtc cuda-nvrtc-dev cuda-cudart-dev cuda-driver-dev)
	local headers=(webgpu-headers opencl-headers) # wgpu-native says which version of the first
	if [ "$(cat "$env/kiln-packages" 2>/dev/null)" != "${packages[*]}" ] || [ ! -e "$env/include/webgpu.h" ]; then
		if ! command -v micromamba >/dev/null; then
			echo "There is no micromamba to install conda-forge's ${packages[*]}."
			echo "The tests of WEBGPU fail without wgpu-native, and the step \"builds\" without CUDA's headers and stub."
			echo "Install micromamba, or name your own copies in KILN_LIBRARY_PATH and KILN_TEST_CUDA."
			return
		fi
		echo "Installing wgpu-native and CUDA's compiler and headers into $env"
		rm -rf "$env"
		micromamba create --yes --quiet --prefix "$env" --override-channels --channel conda-forge "${packages[@]}" "${headers[@]}" || return
		echo "${packages[*]}" >"$env/kiln-packages" # last, so that an installation that was cut short is made again
	fi
	export KILN_LIBRARY_PATH=${KILN_LIBRARY_PATH:+$KILN_LIBRARY_PATH:}$env/lib
	export KILN_TEST_HEADERS=$env/include
	export KILN_TEST_CUDA=${KILN_TEST_CUDA:-$(echo "$env"/targets/*-linux)}
}

kiln_setup_releaser() {
	local env=$1
	export KILN_TEST_RELEASER=$env/bin/goreleaser
	if [ -x "$KILN_TEST_RELEASER" ]; then
		return
	elif command -v micromamba >/dev/null; then
		rm -rf "$env"
		micromamba create --yes --quiet --prefix "$env" --override-channels --channel conda-forge goreleaser=2
	else
		GOBIN=$env/bin go install github.com/goreleaser/goreleaser/v2@v2.11.2
	fi
}

# For tests/bench alone, which calls it. This NumPy has OpenBLAS, where PyTorch holds the other to MKL.
kiln_setup_peers() {
	local env=$1 packages=(ipykernel numpy jax)
	command -v "${CXX:-g++}" >/dev/null || kiln_setup_apt build-essential || return # for torch.compile
	kiln_setup_has "$env/bin/python" "${packages[@]}" && return

	echo "Installing JAX and NumPy into $env" >&2
	rm -rf "$env"
	if command -v micromamba >/dev/null; then
		micromamba create --yes --quiet --prefix "$env" --override-channels --channel conda-forge \
			python=3.12 "${packages[@]}" 'libblas=*=*openblas' 'jaxlib=*=cpu*'
	else
		"$KILN_TEST_PYTHON" -m venv "$env" && "$env/bin/python" -m pip install --quiet "${packages[@]}"
	fi
}

kiln_setup() {
	local env=${XDG_CACHE_HOME:-$HOME/.cache}/kiln-tests/env
	export KILN_TEST_PYTHON=$env/bin/python KILN_TEST_LINTER=$env/bin/golangci-lint
	export KILN_TEST_DEVICES=${KILN_TEST_DEVICES-CPU,GO,LLVM,OPENCL,WEBGPU}
	export KILN_TEST_MPIRUN=${KILN_TEST_MPIRUN:-mpirun.mpich}

	kiln_setup_system || return
	kiln_setup_libraries "${env%/*}/libraries" || return
	kiln_setup_releaser "${env%/*}/goreleaser" || return
	kiln_setup_python "$env" || return
	[ -x "$KILN_TEST_LINTER" ] ||
		GOBIN=$env/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
}

kiln_setup >&2 # standard output is the caller's
