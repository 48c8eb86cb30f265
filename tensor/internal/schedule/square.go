package schedule

import "github.com/kiln-nb/kiln/internal/ir"

// turnSquare transposes as many vectors as each has lanes, which is a power of two. Given fewer, it does the first rounds of that.
func (w *writer) turnSquare(rows []*ir.Value) []*ir.Value {
	// Each round of zips moves one bit of the row's number into the lane's.
	for bit := 1; bit < len(rows); bit *= 2 {
		next := make([]*ir.Value, len(rows))
		for i := range next {
			next[i] = w.Pure(ir.Zip, rows[0].Type, uint64(i%2), rows[i/2], rows[(i+len(rows))/2])
		}
		rows = next
	}
	return rows
}
