package origin

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	Remember(1, "old")
	Remember(1, "a := 1\r\n\tb := 2")
	for at, want := range map[Pos]string{At(1, 1, 3): "a := 1", At(1, 2, 1): "\tb := 2", At(1, 3, 1): "", At(2, 1, 1): "", 0: ""} {
		if got := at.Text(); got != want {
			t.Errorf("%v is in %q, want %q", at, got, want)
		}
	}
	for count := 2; count < 8; count++ {
		Remember(count, "first\n"+strings.Repeat("x", mostTextBytes/4))
	}
	if oldest, newest := At(1, 1, 1).Text(), At(7, 1, 1).Text(); oldest != "" || newest != "first" || texts.bytes > mostTextBytes {
		t.Errorf("%d bytes are kept, with %q the oldest and %q the newest", texts.bytes, oldest, newest)
	}
}
