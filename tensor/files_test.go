package tensor_test

import (
	"bytes"
	"compress/gzip"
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
