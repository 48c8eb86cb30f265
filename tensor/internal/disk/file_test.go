package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFaultIsAnError(t *testing.T) {
	const size = 1 << 20
	path := filepath.Join(t.TempDir(), "x.bin")
	if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
		t.Fatal(err)
	}
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	survived := false
	err = r.file.use(size, func() error {
		if err := os.Truncate(path, 0); err != nil {
			return err
		}
		r.file.bytes[size-1] = 1
		survived = true
		return nil
	})
	if survived || err == nil || !strings.Contains(err.Error(), "shrunk") {
		t.Errorf("the write went through: %v; error: %v", survived, err)
	}
}
