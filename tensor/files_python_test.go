package tensor_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
)

// runPython runs a script in the working folder, with the Python that tests/setup.sh installs.
func runPython(t *testing.T, script string) {
	t.Helper()
	python := os.Getenv("KILN_TEST_PYTHON")
	if python == "" {
		home, _ := os.UserHomeDir()
		python = filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "kiln-tests/env/bin/python")
		if _, err := os.Stat(python); err != nil {
			t.Skip("there is no Python to compare with; tests/run installs one")
		}
	}
	if out, err := exec.Command(python, "-c", script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// Each array is named for its dtype and shape, and counts up by 37 from -100, wrapped into that dtype.
const numpySamples = `
import numpy as np, safetensors.numpy as st, zipfile
dtypes = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
samples = {f"{d} [{' '.join(map(str, s))}]": np.asarray((np.arange(np.prod(s, dtype=int)) * 37 - 100).astype(d).reshape(s))
           for d in dtypes for s in [(), (0, 3), (5,), (2, 3, 4)]}
`

func expectSample(t *testing.T, file, name string, got *tensor.Tensor) {
	t.Helper()
	want := tensor.Arange(got.Size()).To("GO").Mul(37).Sub(100).Cast(got.DType())
	if fmt.Sprint(got.DType(), " ", got.Shape()) != name || !slices.Equal(got.Float64s(), want.Float64s()) {
		t.Errorf("%s: %s is %v", file, name, got)
	}
}

func TestFilesAgreeWithNumPy(t *testing.T) {
	t.Chdir(t.TempDir())
	runPython(t, numpySamples+`
for name, a in samples.items():
    for version in 1, 2, 3:
        with open(f"{name}.{version}.npy", "wb") as f:
            np.lib.format.write_array(f, a, (version, 0))
    np.save(f"{name}.fortran.npy", a.copy("F"))
    np.save(f"{name}.big.npy", a.astype(a.dtype.newbyteorder(">"), order="F"))
np.savez("stored.npz", **samples)
np.savez_compressed("deflated.npz", **samples)
st.save_file(samples, "all.safetensors", {"note": "x"})
zipfile.ZIP64_LIMIT = 8
np.savez("zip64.npz", **samples)
np.save("objects.npy", np.array([{}]))
np.save("strings.npy", np.array(["a"]))
np.save("complex.npy", np.array([1j]))
np.save("structured.npy", np.zeros(2, [("shape", "f4")]))
np.save("dates.npy", np.array(["2020"], "M8[D]"))
`)
	var all map[string]*tensor.Tensor
	for _, file := range []string{"stored.npz", "deflated.npz", "zip64.npz", "all.safetensors"} {
		var err error
		if all, err = tensor.LoadAll(file); len(all) != 48 {
			t.Fatalf("%s: %d tensors, %v", file, len(all), err)
		}
		for name, got := range all {
			expectSample(t, file, name, got)
		}
	}
	for name, x := range all {
		for _, variety := range []string{"1", "2", "3", "fortran", "big"} {
			got, err := tensor.Load(name + "." + variety + ".npy")
			succeed(t, err)
			expectSample(t, variety, name, got)
		}
		succeed(t, tensor.Save(name+".NPY", x))
	}
	for _, what := range []string{"objects", "strings", "complex", "structured", "dates"} {
		_, err := tensor.Load(what + ".npy")
		expectError(t, err, what+".npy: it holds", " "+what+" ")
	}
	succeed(t, tensor.SaveAll("ours.npz", all))
	succeed(t, tensor.SaveAll("ours.safetensors", all))
	runPython(t, numpySamples+`
for ours in {n: np.load(n + ".NPY") for n in samples}, np.load("ours.npz"), st.load_file("ours.safetensors"):
    assert set(ours) == set(samples)
    for name, a in samples.items():
        np.testing.assert_array_equal(ours[name], a, name, strict=True)
`)
}

func TestBFloat16AgreesWithSafetensors(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, tensor.SaveAll("ours.safetensors", map[string]*tensor.Tensor{"é \"<": tensor.New([]float32{1.5, -10000}).Cast(tensor.BFloat16)}))
	runPython(t, `
import gc; gc.disable()  # which makes the next import much quicker
import safetensors.torch as st, torch
(name, x), = st.load_file("ours.safetensors").items()
assert x.dtype == torch.bfloat16 and x.tolist() == [1.5, -9984], x
st.save_file({name: x * 2}, "theirs.safetensors")
`)
	all, err := tensor.LoadAll("theirs.safetensors")
	expectText(t, `map[é "<:[3 -19968] bfloat16 [2]] <nil>`, all, err)
}

func TestImagesAgreeWithPillow(t *testing.T) {
	t.Chdir(t.TempDir())
	runPython(t, `
import numpy as np
from PIL import Image, ImageOps
noise = np.random.default_rng(1).integers(0, 256, (9, 7, 4), np.uint8)
noise[0, :, 3] = 0
rgba = Image.fromarray(noise)
ramp = Image.fromarray((np.indices((9, 7, 3)) * [[[[9]]], [[[5]]], [[[60]]]]).sum(0).astype(np.uint8))
def save(name, picture, seen_as=None, **options):
    picture.save(name, **options)
    back = ImageOps.exif_transpose(Image.open(name))
    np.save(name + ".npy", np.asarray(back.convert(seen_as) if seen_as else back))
for mode in "L", "LA", "RGB", "RGBA":
    save(mode + ".png", rgba.convert(mode))
save("opaque.png", rgba.convert("RGB").convert("RGBA"))
save("bits.png", rgba.convert("1"), "L")
save("palette.png", rgba.convert("RGB").quantize(9), "RGB")
save("clear-palette.png", rgba.convert("RGB").quantize(9), "RGBA", transparency=2)
save("deep.png", Image.fromarray(noise[..., 0] * np.uint16(251)))
save("grey.jpg", ramp.convert("L"))
save("colour.jpg", ramp, subsampling=0, progressive=True)
save("ink.jpg", ramp.convert("CMYK"), "RGB")
save("misnamed.jpg", ramp, format="PNG")
for turn in range(1, 9):
    exif = Image.Exif()
    exif.endian, exif[0x10f], exif[0x112] = "<>"[turn % 2], "a camera", turn
    save(f"turned{turn}.jpg", ramp, subsampling=0, exif=exif)
save("turned.png", rgba, exif=exif)
`)
	wanted, _ := filepath.Glob("*.npy")
	expectText(t, "22", len(wanted))
	for _, file := range wanted {
		name := strings.TrimSuffix(file, ".npy")
		want, err := tensor.Load(file)
		succeed(t, err)
		got, err := tensor.Load(name)
		succeed(t, err)
		tolerance := map[string]float64{".jpg": 3}[filepath.Ext(name)] // decoders round differently
		if got.DType() != want.DType() || !slices.Equal(got.Shape(), want.Shape()) || got.To("GO").Cast(tensor.Int32).Sub(want.To("GO")).Abs().Max().Item() > tolerance {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		if name != "LA.png" {
			succeed(t, tensor.Save("ours-"+name, want))
		}
	}
	runPython(t, `
import glob, numpy as np
from PIL import Image
assert len(names := glob.glob("ours-*")) == 21
for name in names:
    got, want = np.asarray(Image.open(name)), np.load(name[5:] + ".npy")
    assert got.dtype == want.dtype and got.shape == want.shape, name
    assert abs(got.astype(int) - want).max() <= (8 if name.endswith("jpg") else 0), name
`)
}
