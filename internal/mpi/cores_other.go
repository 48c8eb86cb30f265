//go:build !linux

package mpi

func allowedCores() string { return "all" }
