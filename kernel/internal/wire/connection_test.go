package wire

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAddressesAreReadAsJupyterWritesThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kernel.json")
	for ip, want := range map[string]string{"": "127.0.0.1:1", "*": ":1", "::1": "[::1]:1", "[::1]": "[::1]:1"} {
		text := fmt.Appendf(nil, `{"ip":%q,"shell_port":1,"control_port":2,"stdin_port":3,"iopub_port":4,"hb_port":5}`, ip)
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := ReadConnection(path)
		if _, got := c.Address(c.Shell); got != want || err != nil {
			t.Errorf("%q: got %s and %v, want %s", ip, got, err, want)
		}
	}
}
