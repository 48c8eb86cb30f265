// Package parity holds only tests: one table of every public tensor operation, which is compared
// with a live PyTorch, with itself lane by lane, and with itself fused and unfused.
//
// To add an operation, add a line to table_test.go. KILN_TEST_FULL=1, and flags such as -sample 1, widen a run.
package parity
