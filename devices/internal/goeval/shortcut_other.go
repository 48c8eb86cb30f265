//go:build !amd64

package goeval

func hostLoops() loopTable { return nil }

func prefetch(uintptr, int) {}
