package adapter

import "testing"

// The hashes are those of JupyterLab's own function.
func TestPathsAreThoseThatClientsCompute(t *testing.T) {
	for code, want := range map[string]uint32{"": 3990065800, "a": 2167009006, "é😀": 3108303181} {
		if got := murmur2([]byte(code)); got != want {
			t.Errorf("%q: got %d, want %d", code, got, want)
		}
	}
}
