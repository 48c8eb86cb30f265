package viz_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-nb/kiln/internal/display"
	"github.com/kiln-nb/kiln/tensor"
)

func TestATablesTextStaysText(t *testing.T) {
	page := fmt.Sprint(display.Render(&tensor.Table{
		Names:   []string{"<i>"},
		Columns: map[string]*tensor.Tensor{"<i>": tensor.New([]int64{0})},
		Levels:  map[string][]string{"<i>": {"<u>"}},
	}).Data["text/html"])
	if !strings.Contains(page, ">&lt;i&gt;</th>") || !strings.Contains(page, ">&lt;u&gt;</td>") {
		t.Errorf("shows %s", page)
	}
}
