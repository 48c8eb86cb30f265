// Package std describes the standard library to cells.
package std

//go:generate go run ../../gen std
