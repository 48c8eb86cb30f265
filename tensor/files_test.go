package tensor_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/tensor"
)

func loadBytes(t *testing.T, name, contents string) (*tensor.Tensor, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return tensor.Load(path)
}

func gzipped(contents string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(contents))
	_ = w.Close()
	return packed.String()
}

const idxShorts = "\x00\x00\x0b\x02" + "\x00\x00\x00\x01\x00\x00\x00\x02" + "\x01\x02\xff\xfe"

func TestLoadIDX(t *testing.T) {
	for name, contents := range map[string]string{"a-idx2": idxShorts, "a.gz": gzipped(idxShorts), "unpacked.gz": idxShorts, "packed": gzipped(idxShorts)} {
		got, err := loadBytes(t, name, contents)
		expectText(t, "[[258  -2]] int16 [1 2] <nil>", got, err)
	}
	for contents, want := range map[string]string{
		"":                      "empty",
		"<html>":                "not an IDX header",
		idxShorts[:6]:           "cut off inside its header",
		idxShorts[:14]:          "promises 4 bytes of data, and there are 2",
		idxShorts + "x":         "more than the 4 bytes",
		gzipped(idxShorts)[:30]: "cut off",
		"\x00\x00\x08\x02" + strings.Repeat("\xff", 8): "cannot fit in memory",
	} {
		if _, err := loadBytes(t, "bad-idx", contents); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "bad-idx") {
			t.Errorf("%q: got %v, want %q", contents, err, want)
		}
	}
}

func TestSaveAndLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	deep := tensor.Arange(24).To("GO").Mul(2000).Cast(tensor.Uint16)
	shorts := tensor.New([][]int16{{258, -2}})
	for name, x := range map[string]*tensor.Tensor{
		"a.idx": shorts, "b-idx2-short.GZ": shorts, "c.npy.gz": shorts.To("GO").T(), "d.npy": shorts.To("disk:d.bin").Slice(1, 1, 2),
		"rgb.PNG": deep.Reshape(2, 4, 3), "rgba.png": deep.Reshape(3, 2, 4),
	} {
		succeed(t, tensor.Save(name, x))
		back, err := tensor.Load(name)
		expectText(t, x.String()+" <nil>", back, err)
	}
	if file, err := os.ReadFile("a.idx"); string(file) != idxShorts {
		t.Errorf("wrote %q, %v", file, err)
	}
	succeed(t, os.Symlink("d.npy", "link.npy"))
	succeed(t, tensor.Save("link.npy", tensor.New(true)))
	back, err := tensor.Load("d.npy")
	expectText(t, "true bool [] <nil>", back, err)
}

func TestRefusedSaveKeepsTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	x := tensor.Ones(2, 4).To("GO")
	for name, c := range map[string]struct {
		x    *tensor.Tensor
		want string
	}{
		"bf16.npy": {x.Cast(tensor.BFloat16), "NumPy has no bfloat16"}, "lanes.npy": {x.Cast(tensor.Float32.Vec(4)), "no vector dtypes"},
		"long.idx": {x.Cast(tensor.Int64), "IDX has no int64"}, "float.png": {x, "Mul(255)"}, "row.png": {x.Reshape(8), "not [8]"},
		"alpha.jpg": {x.Cast(tensor.Uint8).Unsqueeze(0), "alpha"}, "x.npz": {x, "use SaveAll"}, "x.pt": {x, ".npy"}, "nil.npy": {nil, "is nil"},
	} {
		succeed(t, os.WriteFile(name, []byte("old"), 0o600))
		expectError(t, tensor.Save(name, c.x), name, c.want)
		file, _ := os.ReadFile(name)
		expectText(t, "old", string(file))
	}
	expectError(t, tensor.SaveAll("x.safetensors", map[string]*tensor.Tensor{"__metadata__": x}), "__metadata__")
	expectError(t, tensor.SaveAll("x.npz", map[string]*tensor.Tensor{"a": x, "b": x.Cast(tensor.BFloat16)}), `"b"`, "bfloat16")
	if err := tensor.Save("absent/x.npy", x); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("saving into no folder: %v", err)
	}
	files, _ := os.ReadDir(".")
	expectText(t, "9", len(files))
}

func TestEveryCutIsAnError(t *testing.T) {
	t.Chdir(t.TempDir())
	x := tensor.New([][]uint8{{1, 2}, {3, 4}})
	for _, name := range []string{"x.npy", "x.npy.gz", "x.idx", "x.png", "x.jpg", "x.npz", "x.safetensors"} {
		load := func() error { _, err := tensor.Load(name); return err }
		if tensor.Save(name, x) != nil {
			succeed(t, tensor.SaveAll(name, map[string]*tensor.Tensor{"x": x}))
			load = func() error { _, err := tensor.LoadAll(name); return err }
		}
		succeed(t, load())
		info, err := os.Stat(name)
		succeed(t, err)
		for size := info.Size() - 1; size >= 0; size-- {
			succeed(t, os.Truncate(name, size))
			if err := load(); size >= 9 {
				expectError(t, err, name, "cut off")
			} else {
				expectError(t, err, name)
			}
		}
	}
}
